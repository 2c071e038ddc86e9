"""Guided auto-capture: from a stream of frames to the best picture of each finger."""

from .capture import TEXTS, Capture, CaptureState
from .saving import save_fingers

__all__ = ["TEXTS", "Capture", "CaptureState", "save_fingers"]
