"""Finds, scores, enhances and matches fingers in photos and contact prints."""

from .assessor import Assessor
from .blocks import BlockMap, block_map
from .capture import Capture, CaptureState
from .captured import CapturedFinger, FingerName
from .cosine_index import CosineIndex
from .enhancer import Enhancer
from .errors import (
    ArgumentError,
    BackendError,
    Error,
    GalleryError,
    ImageError,
    ModelError,
    NoFingerError,
    TemplateError,
)
from .gallery import Gallery, Hit
from .matcher import Match, Matcher
from .results import Assessment, Failure, Feedback, Finger, Measures
from .template import Template

__all__ = [
    "ArgumentError",
    "Assessment",
    "Assessor",
    "BackendError",
    "BlockMap",
    "Capture",
    "CaptureState",
    "CapturedFinger",
    "CosineIndex",
    "Enhancer",
    "Error",
    "Failure",
    "Feedback",
    "Finger",
    "FingerName",
    "Gallery",
    "GalleryError",
    "Hit",
    "ImageError",
    "Match",
    "Matcher",
    "Measures",
    "ModelError",
    "NoFingerError",
    "Template",
    "TemplateError",
    "block_map",
]
