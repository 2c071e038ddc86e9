"""Error rates of a matcher. A pair matches when its score is at least the threshold."""

from dataclasses import dataclass

import numpy as np

from ..errors import ArgumentError


@dataclass(frozen=True, eq=False)
class ErrorCurve:
    """Rates at every threshold, from one that passes all pairs to one that passes none."""

    thresholds: np.ndarray
    fmr: np.ndarray
    fnmr: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, mated: np.ndarray) -> "ErrorCurve":
        if mated.all() or not mated.any():
            raise ArgumentError("error rates need two images of one finger, and two fingers")
        levels, level_of = np.unique(scores, return_inverse=True)

        def share_below(chosen: np.ndarray) -> np.ndarray:
            counts = np.bincount(level_of[chosen] + 1, minlength=len(levels) + 1)
            return counts.cumsum() / counts.sum()

        thresholds = np.concatenate([levels, [np.inf]])
        return cls(thresholds, 1 - share_below(~mated), share_below(mated))

    @property
    def eer(self) -> float:
        crossing = np.argmin(np.abs(self.fmr - self.fnmr))
        return float(self.fmr[crossing] + self.fnmr[crossing]) / 2

    def threshold_at(self, fmr: float) -> float:
        return float(self.thresholds[self._first_within(fmr)])

    def fnmr_at(self, fmr: float) -> float:
        return float(self.fnmr[self._first_within(fmr)])

    def most_accurate_threshold(self, mated_share: float) -> float:
        errors = mated_share * self.fnmr + (1 - mated_share) * self.fmr
        return float(self.thresholds[errors.argmin()])

    def _first_within(self, fmr: float) -> int:
        return int(np.count_nonzero(self.fmr > fmr + 1e-12))


def cumulative_match(scores: np.ndarray, mated: np.ndarray, ranks: int) -> np.ndarray:
    """The CMC curve, from a row for each probe and a column for each gallery entry.

    A tie counts against the probe.
    """
    best_mate = np.where(mated, scores, -np.inf).max(1, keepdims=True)
    ahead = ((scores >= best_mate) & ~mated).sum(1)
    return (ahead[:, None] <= np.arange(ranks)).mean(0)
