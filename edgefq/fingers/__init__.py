"""From a frame to its fingers."""
