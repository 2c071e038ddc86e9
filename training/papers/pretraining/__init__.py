"""The paper "Enhancement-Driven Pretraining for Robust Fingerprint Representation Learning"."""
