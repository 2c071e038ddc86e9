"""Whether a frame shows the fingers that were asked for, all on one hand, and which is which."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..results import Feedback, Finger

_STRAY_SCORE = 13  # an extra tip under this is taken for something in the background
_FURTHEST_NEIGHBOUR = 3.5  # finger widths between two tips of one hand
_LEAST_ALIGNMENT = 0.6  # the cosine between two neighbours' directions
_MOST_WIDTH_RATIO = 1.6


@dataclass(frozen=True, eq=False)
class Sighting:
    finger: Finger
    timestamp: float

    @property
    def centre(self) -> np.ndarray:
        return np.array(self.finger.source.pose.centre)

    @property
    def up(self) -> tuple[float, float]:
        return self.finger.source.pose.up

    @property
    def width(self) -> float:
        return max(self.finger.measures.width, 1)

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


def _without_thumb(five: list[Sighting]) -> list[Sighting]:
    """It is at one end, and further from its neighbour than the little finger is."""
    return five[1:] if five[0].distance(five[1]) > five[4].distance(five[3]) else five[:4]


def _are_neighbours(first: Sighting, second: Sighting) -> bool:
    return (
        first.distance(second) < _FURTHEST_NEIGHBOUR
        and float(np.dot(first.up, second.up)) > _LEAST_ALIGNMENT
        and 1 / _MOST_WIDTH_RATIO < first.width / second.width < _MOST_WIDTH_RATIO
    )
