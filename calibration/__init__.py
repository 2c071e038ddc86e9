"""From a trained FP32 graph to the graphs that ship. Nothing here needs torch."""
