"""Finds, scores, enhances and matches fingers in photos and contact prints."""

from .assessor import Assessor
from .capture import Capture, CaptureState
from .capture.captured import CapturedFinger
from .enhancer import Enhancer
from .errors import (
    ArgumentError,
    BackendError,
    DuplicateFingerError,
    Error,
    ExistingIdError,
    GalleryError,
    ImageError,
    ModelError,
    NoFingerError,
    PoorFingerError,
    TemplateError,
    UnknownIdError,
)
from .fingers.names import FingerName
from .fingers.pipeline import Failure
from .gallery import Duplicate, Enrolment, Gallery, Hit, Migration
from .images import RecordImage, read_record
from .matcher import Match, Matcher
from .matching.cosine_index import CosineIndex
from .matching.minutiae import Minutiae
from .matching.template import Template
from .minutiae_extractor import MinutiaeExtractor
from .quality.blocks import BlockMap, block_map
from .records.minutiae_record import Minutia, MinutiaType
from .results import Assessment, Feedback, Finger, Measures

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
    "Duplicate",
    "DuplicateFingerError",
    "Enhancer",
    "Enrolment",
    "Error",
    "ExistingIdError",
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
    "Migration",
    "Minutia",
    "MinutiaType",
    "Minutiae",
    "MinutiaeExtractor",
    "ModelError",
    "NoFingerError",
    "PoorFingerError",
    "RecordImage",
    "Template",
    "TemplateError",
    "UnknownIdError",
    "block_map",
    "read_record",
]
