"""The way from a frame to its fingers, which the SDK, calibration and training all take."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from ..images.frame import Frame
from ..runtime import Runtime
from .cards import record_crops
from .crop import Crop, crop_tip
from .finder import FinderView
from .following import TipFollower
from .hints import NO_HINTS, Hints, Kind
from .names import finger_names
from .prints import PrintCrop, PrintView
from .thumbnail import thumbnail, thumbnail_scale

_LEAST_SIDE = 64  # pixels
_LEAST_THUMBNAIL_SIDE = 8
_LEAST_FINGER_WIDTH = 32  # pixels; under one for each ridge
_LEAST_PRINT_AREA = 150  # squared ridge periods; a square of about 110 pixels at 500 dpi


class Failure(str, Enum):
    """Why an image has no score."""

    NO_FINGER = "NO_FINGER"
    TOO_SMALL = "TOO_SMALL"


@dataclass(frozen=True)
class FoundFingers:
    kind: Kind
    failure: Failure | None = None
    crops: tuple[Crop, ...] = ()  # from left to right, as seen with the fingers pointing up


def find_fingers(
    runtime: Runtime, frame: Frame, hints: Hints = NO_HINTS, follower: TipFollower | None = None
) -> FoundFingers:
    """In a video, a `follower` stands in for the finder while the picture stays the same."""
    if frame.panels:
        return _usable("contact", record_crops(runtime, frame, hints))
    if _is_too_small(frame):
        return FoundFingers("contact" if hints.kind == "contact" else "photo", Failure.TOO_SMALL)
    kind, crops = _kind_and_crops(runtime, frame, hints, follower or TipFollower())
    _orient_and_name(crops, kind, hints)
    return _usable(kind, crops)


def _usable(kind: Kind, crops: Sequence[Crop]) -> FoundFingers:
    if not crops:
        return FoundFingers(kind, Failure.NO_FINGER)
    if all(map(_is_too_small_to_match, crops)):
        return FoundFingers(kind, Failure.TOO_SMALL)
    return FoundFingers(kind, None, tuple(crops))


def _is_too_small(frame: Frame) -> bool:
    side = min(frame.size)
    return side < _LEAST_SIDE or side * thumbnail_scale(frame.size) < _LEAST_THUMBNAIL_SIDE


def _kind_and_crops(
    runtime: Runtime, frame: Frame, hints: Hints, follower: TipFollower
) -> tuple[Kind, Sequence[Crop]]:
    prints, is_open = PrintView(frame, hints.dpi), hints.kind == "auto"
    if hints.kind == "contact" or (is_open and prints.is_plain()):
        return "contact", prints.crops()
    if hints.kind == "photo" and prints.is_binarised():  # no skin is left for the finder to see
        return "photo", [crop.as_photo() for crop in prints.crops()]
    picture = thumbnail(frame)
    if tips := follower.follow(frame.size, picture):
        return "photo", [crop_tip(frame, tip) for tip in tips]
    view = FinderView(runtime, frame, picture)
    if is_open and _is_contact(view, prints):
        return "contact", prints.crops()
    tips = view.tips()
    if is_open and not tips and _is_contact_for_want_of_tips(view, prints):
        return "contact", prints.crops()
    follower.remember(frame.size, picture, tips)
    return "photo", [crop_tip(frame, tip) for tip in tips]


def _is_contact(view: FinderView, prints: PrintView) -> bool:
    if view.is_contact:
        return prints.is_possible()
    is_doubtful = prints.has_one_tint and (view.may_be_contact or prints.is_mounted())
    return is_doubtful and view.is_contact_close_up(prints.close_up())


def _is_contact_for_want_of_tips(view: FinderView, prints: PrintView) -> bool:
    return (view.may_be_contact and prints.is_possible()) or prints.is_likely()


def _is_too_small_to_match(crop: Crop) -> bool:
    if isinstance(crop, PrintCrop):
        return crop.is_smaller_than(_LEAST_PRINT_AREA)
    return crop.tip is not None and crop.tip.width < _LEAST_FINGER_WIDTH


def _orient_and_name(crops: Sequence[Crop], kind: Kind, hints: Hints) -> None:
    mirrored = (kind == "photo") != hints.mirrored
    for crop, name in zip(crops, finger_names(len(crops), hints.hand, mirrored), strict=True):
        crop.mirrored, crop.name = mirrored, name
