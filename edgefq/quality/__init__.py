"""Measurements of a finger, and the advice that follows from them."""
