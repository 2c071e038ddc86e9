"""Fingerphoto and fingerprint quality assessment for kiosks and edge devices."""

from .assessor import Assessor
from .blocks import BlockMap, block_map
from .errors import ArgumentError, BackendError, Error, ImageError, ModelError
from .results import Assessment, Failure, Feedback, Finger, Measures

__all__ = [
    "ArgumentError",
    "Assessment",
    "Assessor",
    "BackendError",
    "BlockMap",
    "Error",
    "Failure",
    "Feedback",
    "Finger",
    "ImageError",
    "Measures",
    "ModelError",
    "block_map",
]
