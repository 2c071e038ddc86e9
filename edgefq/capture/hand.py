"""Whether a frame shows the fingers that were asked for, all on one hand, and which is which."""

from copy import copy
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from ..captured import FingerName
from ..crop import Crop
from ..results import Feedback, Finger, Kind

Hand = Literal["left", "right"]

_STRAY_SCORE = 13  # an extra tip under this is taken for something in the background
_FURTHEST_NEIGHBOUR = 3.5  # finger widths between two tips of one hand
_LEAST_ALIGNMENT = 0.6  # the cosine between two neighbours' directions
_MOST_WIDTH_RATIO = 1.6
_LEFT_TO_RIGHT = {  # with the palm towards the camera
    "left": ("INDEX", "MIDDLE", "RING", "LITTLE"),
    "right": ("LITTLE", "RING", "MIDDLE", "INDEX"),
}


@dataclass(frozen=True, eq=False)
class Sighting:
    finger: Finger
    crop: Crop
    kind: Kind
    timestamp: float

    @property
    def centre(self) -> np.ndarray:
        return np.array(self.crop.pose.centre)

    @property
    def width(self) -> float:
        return max(self.finger.measures.width, 1)

    def owned(self) -> "Sighting":
        """A grey frame's crop points into the caller's buffer, which the camera will reuse."""
        crop = copy(self.crop)
        crop.source = replace(crop.source, pixels=crop.source.pixels.copy())
        return replace(self, crop=crop)

    def distance(self, other: "Sighting") -> float:
        """In finger widths."""
        return 2 * float(np.hypot(*(self.centre - other.centre))) / (self.width + other.width)


def wanted_fingers(seen: list[Sighting], count: int) -> list[Sighting] | Feedback:
    if (len(seen), count) == (5, 4):
        seen = _without_thumb(seen)
    elif len(clear := [each for each in seen if each.finger.score >= _STRAY_SCORE]) == count:
        seen = clear
    if len(seen) != count:
        return Feedback.SHOW_ALL_FINGERS if len(seen) < count else Feedback.SHOW_FEWER_FINGERS
    return (
        seen if all(_are_neighbours(*pair) for pair in pairwise(seen)) else Feedback.SHOW_ONE_HAND
    )


def finger_names(count: int, hand: Hand | None) -> list[FingerName | None]:
    """Of fewer than four, nothing tells which they are."""
    if hand is None or count != 4:
        return [None] * count
    return [FingerName[f"{hand.upper()}_{name}"] for name in _LEFT_TO_RIGHT[hand]]


def _without_thumb(five: list[Sighting]) -> list[Sighting]:
    """It is at one end, and further from its neighbour than the little finger is."""
    return five[1:] if five[0].distance(five[1]) > five[4].distance(five[3]) else five[:4]


def _are_neighbours(first: Sighting, second: Sighting) -> bool:
    return (
        first.distance(second) < _FURTHEST_NEIGHBOUR
        and float(np.dot(first.crop.pose.up, second.crop.pose.up)) > _LEAST_ALIGNMENT
        and 1 / _MOST_WIDTH_RATIO < first.width / second.width < _MOST_WIDTH_RATIO
    )
