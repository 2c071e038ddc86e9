"""Finds, scores, enhances and matches fingers in photos and contact prints."""

from .assessor import Assessor
from .blocks import BlockMap, block_map
from .enhancer import Enhancer
from .errors import (
    ArgumentError,
    BackendError,
    Error,
    ImageError,
    ModelError,
    NoFingerError,
    TemplateError,
)
from .matcher import Match, Matcher
from .results import Assessment, Failure, Feedback, Finger, Measures
from .template import Template

__all__ = [
    "ArgumentError",
    "Assessment",
    "Assessor",
    "BackendError",
    "BlockMap",
    "Enhancer",
    "Error",
    "Failure",
    "Feedback",
    "Finger",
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
