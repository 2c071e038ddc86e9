"""An image as a record holds it, whichever standard the record follows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from .codes import UNKNOWN_FINGER, UNKNOWN_IMPRESSION, other_than_fingers

MOST_IMAGES = 64
_DPI_RANGE = (150, 5000)
_CM_AN_INCH = 2.54

Box = tuple[int, int, int, int]  # left, top, right, bottom
# Of what is read, "compressed" stands for any codec: the data's own signature tells which.
Coding = Literal["raw", "packed", "compressed", "wsq", "jp2", "png"]


@dataclass(frozen=True)
class StoredImage:
    data: bytes = field(repr=False)
    coding: Coding
    size: tuple[int, int]
    position: int = UNKNOWN_FINGER
    impression: int = UNKNOWN_IMPRESSION
    dpi: tuple[float, float] | None = None  # across and down
    bits: int = 8
    ink_is_high: bool = False
    quality: int = 0  # only written
    comment: str = ""
    missing: frozenset[int] = frozenset()  # fingers that were amputated or could not be printed
    segments: Mapping[int, Box] = field(default_factory=dict)  # where a slap's fingers lie
    part: Box | None = None  # the tip, in an image of a whole finger


def stated_dpi(unit: int, across: float, down: float) -> tuple[float, float] | None:
    """Unit 1 is the inch and 2 the centimetre. None for another, or for what no scanner has."""
    scale, (low, high) = {1: 1, 2: _CM_AN_INCH}.get(unit, 0), _DPI_RANGE
    if not low <= scale * min(across, down) <= scale * max(across, down) <= high:
        return None
    return _rounded(scale * across), _rounded(scale * down)


def _rounded(dpi: float) -> float:
    """197 pixels a centimetre stands for 500 an inch."""
    usual = 250 * round(dpi / 250)
    return usual if abs(dpi - usual) < 0.005 * dpi else dpi


def finger_images(found: Iterable[StoredImage | str]) -> list[StoredImage]:
    """Text stands for something else that the record holds."""
    images, others = [], set()
    for each in found:
        if isinstance(each, str):
            others.add(each)
        elif other := other_than_fingers(each.position, each.impression):
            others.add(other)
        else:
            images.append(each)
        if len(images) > MOST_IMAGES:
            raise ValueError(f"it holds over {MOST_IMAGES} images of fingers")
    if not images:
        only = f", only {' and '.join(sorted(others)[:5])}" if others else ""
        raise ValueError(f"it holds no image of a finger{only}")
    return images
