"""Descriptors, templates, and the scores between them."""
