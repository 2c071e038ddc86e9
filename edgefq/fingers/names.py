"""Which finger is which."""

from enum import Enum
from typing import Literal

Hand = Literal["left", "right", "thumbs"]


class FingerName(str, Enum):
    """In the order of ISO/IEC 19794's position codes."""

    RIGHT_THUMB = "RIGHT_THUMB"
    RIGHT_INDEX = "RIGHT_INDEX"
    RIGHT_MIDDLE = "RIGHT_MIDDLE"
    RIGHT_RING = "RIGHT_RING"
    RIGHT_LITTLE = "RIGHT_LITTLE"
    LEFT_THUMB = "LEFT_THUMB"
    LEFT_INDEX = "LEFT_INDEX"
    LEFT_MIDDLE = "LEFT_MIDDLE"
    LEFT_RING = "LEFT_RING"
    LEFT_LITTLE = "LEFT_LITTLE"

    @property
    def position(self) -> int:
        return list(FingerName).index(self) + 1


_RIGHT, _LEFT = list(FingerName)[:5], list(FingerName)[5:]
_AS_PRINTED: dict[tuple[Hand | None, int], list[FingerName]] = {  # from left to right on a platen
    ("right", 4): _RIGHT[1:],
    ("right", 5): _RIGHT,
    ("left", 4): _LEFT[:0:-1],
    ("left", 5): _LEFT[::-1],
    ("thumbs", 2): [FingerName.LEFT_THUMB, FingerName.RIGHT_THUMB],
}


def finger_names(count: int, hand: Hand | None, mirrored: bool) -> list[FingerName | None]:
    """From left to right, in an image that is `mirrored` against a print, as a photo is.

    Where some of the hand's fingers are missing, nothing tells which are left.
    """
    names: list[FingerName | None] = [*_AS_PRINTED.get((hand, count), [])]
    return (names[::-1] if mirrored else names) or [None] * count
