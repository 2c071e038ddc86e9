"""Guided auto-capture: from a stream of frames to the best picture of each finger."""

from .capture import Capture, CaptureState
from .saving import save_fingers

__all__ = ["Capture", "CaptureState", "save_fingers"]
