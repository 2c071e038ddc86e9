"""The way from a frame to its fingers, which the SDK, calibration and training all take."""

from dataclasses import dataclass
from enum import Enum

from ..images.frame import Frame
from ..runtime import Runtime
from .crop import Crop, Tip, crop_tip
from .finder import FinderView
from .hints import NO_HINTS, Hints, Kind
from .names import finger_names
from .prints import crop_print, turned_to_fit
from .thumbnail import thumbnail_scale

_LEAST_SIDE = 64  # pixels
_LEAST_THUMBNAIL_SIDE = 8
_LEAST_FINGER_WIDTH = 32  # pixels; under one for each ridge


class Failure(str, Enum):
    """Why an image has no score."""

    NO_FINGER = "NO_FINGER"
    TOO_SMALL = "TOO_SMALL"


@dataclass(frozen=True)
class FoundFingers:
    kind: Kind
    failure: Failure | None = None
    crops: tuple[Crop, ...] = ()  # from left to right, as seen with the fingers pointing up


def find_fingers(runtime: Runtime, frame: Frame, hints: Hints = NO_HINTS) -> FoundFingers:
    if _is_too_small(frame):
        return FoundFingers("contact" if hints.kind == "contact" else "photo", Failure.TOO_SMALL)
    kind, tips = _kind_and_tips(runtime, frame, hints)
    if tips and max(tip.width for tip in tips) < _LEAST_FINGER_WIDTH:
        return FoundFingers(kind, Failure.TOO_SMALL)
    crops = _crop_prints(frame, hints) if kind == "contact" else [crop_tip(frame, x) for x in tips]
    _orient_and_name(crops, kind, hints)
    return FoundFingers(kind, None if crops else Failure.NO_FINGER, tuple(crops))


def _is_too_small(frame: Frame) -> bool:
    side = min(frame.size)
    return side < _LEAST_SIDE or side * thumbnail_scale(frame.size) < _LEAST_THUMBNAIL_SIDE


def _kind_and_tips(runtime: Runtime, frame: Frame, hints: Hints) -> tuple[Kind, list[Tip]]:
    if hints.kind == "contact" or frame.panels:
        return "contact", []
    view = FinderView(runtime, frame)
    if hints.kind == "auto" and view.is_contact:
        return "contact", []
    tips = view.tips()
    return "contact" if hints.kind == "auto" and view.may_be_contact and not tips else "photo", tips


def _crop_prints(frame: Frame, hints: Hints) -> list[Crop]:
    crops = (crop_print(frame, hints.dpi, panel) for panel in frame.panels or [None])
    return [turned_to_fit(crop) for crop in crops if crop]


def _orient_and_name(crops: list[Crop], kind: Kind, hints: Hints) -> None:
    mirrored = (kind == "photo") != hints.mirrored
    for crop, name in zip(crops, finger_names(len(crops), hints.hand, mirrored), strict=True):
        crop.mirrored, crop.name = mirrored, name
