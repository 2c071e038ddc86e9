"""Error against discard (EDC): how well a quality score predicts false non-matches.

A pair's quality is its lower image's. Pairs of equal quality leave together.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

MOST_DISCARDED = 0.2
_RESAMPLINGS = 500


@dataclass(frozen=True, eq=False)
class Discarding:
    """Mated pairs: whether a matcher failed each, and its quality by some measure."""

    failed: np.ndarray
    quality: np.ndarray

    @cached_property
    def _levels(self) -> np.ndarray:
        return np.unique(self.quality, return_inverse=True)[1]

    def perfect(self) -> "Discarding":
        """The same pairs, leaving one at a time with the failures first."""
        count = len(self.failed)
        return Discarding(self.failed, np.arange(count) - count * self.failed)

    def random(self) -> "Discarding":
        """What discarding at random gives on average."""
        return Discarding(self.failed, np.zeros(len(self.failed)))

    def curve(self, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """For each step, the share discarded where it ends, and the FNMR of the pairs left."""
        weights = np.ones(len(self.failed)) if weights is None else weights
        pairs, failures = (np.bincount(self._levels, weights * each) for each in (1, self.failed))
        pairs_left, failures_left = (each[::-1].cumsum()[::-1] for each in (pairs, failures))
        return pairs.cumsum() / pairs.sum(), failures_left / np.maximum(pairs_left, 1)

    def area(self, weights: np.ndarray | None = None) -> float:
        """The pAUC: the area under the stepwise curve, up to 20 % discarded."""
        discarded, fnmr = self.curve(weights)
        return float(np.diff(np.minimum(discarded, MOST_DISCARDED), prepend=0) @ fnmr)

    def interval(self, fingers: np.ndarray) -> tuple[float, float]:
        """95 % of the area, resampling whole fingers, since their pairs fail together."""
        return _interval(self.area, fingers)

    def lead_over(self, other: "Discarding", fingers: np.ndarray) -> tuple[float, float]:
        """95 % of how much smaller this area is, with the same fingers drawn for both."""
        return _interval(lambda weights: other.area(weights) - self.area(weights), fingers)


def _interval(figure: Callable[[np.ndarray], float], fingers: np.ndarray) -> tuple[float, float]:
    names, finger_of = np.unique(fingers, return_inverse=True)
    shares = np.full(len(names), 1 / len(names))
    draws = np.random.default_rng(0).multinomial(len(names), shares, _RESAMPLINGS)
    low, high = np.percentile([figure(draw[finger_of]) for draw in draws], [2.5, 97.5])
    return float(low), float(high)


def utility(trials: list[Discarding]) -> float | None:
    """The share of a perfect predictor's gain over random, pooled. None if there is no gain."""
    chance = sum(trial.random().area() for trial in trials)
    possible = chance - sum(trial.perfect().area() for trial in trials)
    achieved = chance - sum(trial.area() for trial in trials)
    return achieved / possible if possible > 1e-12 else None
