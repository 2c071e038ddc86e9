"""UFQA: Utility guided Fingerphoto Quality Assessment, as its paper gives it."""
