"""Whether a frame shows the fingers that were asked for, all on one hand, and which is which."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..fingers.names import Hand
from ..results import Feedback, Finger
from .request import Request

STRAY_SCORE = 13  # a tip under this may be something in the background
_FURTHEST_NEIGHBOUR = 3.5  # finger widths between two tips of one hand
_LEAST_ALIGNMENT = 0.6  # the cosine between two neighbours' directions
_MOST_WIDTH_RATIO = 1.6
_GAP = 1.5  # finger widths that a missing finger adds
_CLEARLY_SHORTER = 0.5  # finger widths; a little finger ends about one below the index


@dataclass(frozen=True, eq=False)
class Sighting:
    finger: Finger
    timestamp: float
    for_enrolment: bool

    @property
    def is_good(self) -> bool:
        return self.finger.enrollable if self.for_enrolment else self.finger.acceptable

    @property
    def hints(self) -> tuple[Feedback, ...]:
        return self.finger.enrolment_feedback if self.for_enrolment else self.finger.feedback

    @property
    def rank(self) -> tuple[bool, int]:
        """A higher score does not make up for a fault that rules the picture out."""
        return self.is_good, self.finger.score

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


def wanted_fingers(seen: list[Sighting], request: Request) -> list[Sighting] | Feedback:
    count = request.count
    if (len(seen), count) == (5, 4):
        seen = _without_thumb(seen)
    elif len(clear := [each for each in seen if each.finger.score >= STRAY_SCORE]) == count:
        seen = clear
    if len(seen) != count:
        return Feedback.SHOW_ALL_FINGERS if len(seen) < count else Feedback.SHOW_FEWER_FINGERS
    if request.hand == "thumbs":
        return seen
    reach = _FURTHEST_NEIGHBOUR + _GAP * request.gaps
    if not all(_are_neighbours(*pair, reach) for pair in pairwise(seen)):
        return Feedback.SHOW_ONE_HAND
    is_wrong = request.hand and shown_hand(seen) not in (None, request.hand)
    return Feedback.SHOW_OTHER_HAND if is_wrong else seen


def shown_hand(fingers: list[Sighting]) -> Hand | None:
    """By the end at which the little finger is. None where the shape does not tell."""
    if len(fingers) != 4:
        return None
    up = np.mean([each.up for each in fingers], 0)
    first, last = (float((each.finger.polygon @ up).max()) for each in (fingers[0], fingers[-1]))
    rise = (last - first) / np.mean([each.width for each in fingers])
    if abs(rise) < _CLEARLY_SHORTER:
        return None
    return "right" if (rise > 0) == fingers[0].finger.source.mirrored else "left"


def _without_thumb(five: list[Sighting]) -> list[Sighting]:
    """It is at one end, and further from its neighbour than the little finger is."""
    return five[1:] if five[0].distance(five[1]) > five[4].distance(five[3]) else five[:4]


def _are_neighbours(first: Sighting, second: Sighting, reach: float) -> bool:
    return (
        first.distance(second) < reach
        and float(np.dot(first.up, second.up)) > _LEAST_ALIGNMENT
        and 1 / _MOST_WIDTH_RATIO < first.width / second.width < _MOST_WIDTH_RATIO
    )
