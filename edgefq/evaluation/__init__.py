"""Verification, identification and quality metrics, and the peers that they are compared with."""
