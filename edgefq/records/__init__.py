"""The fingerprint standards' records and codecs."""
