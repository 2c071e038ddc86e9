"""Generated fingerprints, fingerphotos and scenes, as batched torch code for the CPU or a GPU."""
