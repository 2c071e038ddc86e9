"""The shipped quality network: its examples, their labels, and its training."""
