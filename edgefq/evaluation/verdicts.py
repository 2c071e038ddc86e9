"""What a trial answers: whether the score beats each peer, and which threshold to use."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from .discard import MOST_DISCARDED, Discarding
from .quality_trial import OURS, QualityTrial

_FEWEST_FAILURES, _FEWEST_FAILING_FINGERS = 10, 3
_LOW_ERROR_RATE = 0.01

Outcome = Literal["better", "worse", "no_difference", "too_few_failures"]

_PHRASES: dict[Outcome, str] = {
    "better": "edgefq's score beats {}",
    "worse": "edgefq's score does worse than {}",
    "no_difference": "edgefq's score cannot be told from {}",
}


@dataclass(frozen=True)
class Comparison:
    peer: str
    outcome: Outcome
    lead: float  # the peer's pAUC less edgefq's
    low: float  # with `high`, its paired 95 % interval
    high: float

    def sentence(self) -> str:
        if self.outcome == "too_few_failures":
            return f"Against {self.peer}, there are too few failures to tell."
        return (
            f"{_PHRASES[self.outcome].format(self.peer)}: its lead is {self.lead:+.4f} "
            f"(paired 95 % interval {self.low:+.4f} to {self.high:+.4f})."
        )


@dataclass(frozen=True)
class ThresholdRow:
    threshold: float
    retake_rate: float  # of images
    pairs: int  # mated, with both images at or over the threshold
    failures: int
    error_rate: float | None


@dataclass(frozen=True)
class Verdict:
    """As one matcher judges."""

    matcher: str
    comparisons: list[Comparison]
    thresholds: list[ThresholdRow]
    advised: ThresholdRow
    reason: str

    def sentences(self) -> list[str]:
        row = self.advised
        advice = (
            f"Use a threshold of {row.threshold:g}, {self.reason}: {row.retake_rate:.1%} of images "
            f"are retaken, and {row.failures} of the {row.pairs} mated pairs left fail."
        )
        return [*(each.sentence() for each in self.comparisons), advice]


def judge(trial: QualityTrial, matcher: str, default_threshold: float) -> Verdict:
    discardings, fingers = trial.discardings(matcher), trial.mated_fingers(matcher)
    ours, peers = discardings[OURS], [name for name in trial.qualities if name != OURS]
    enough = are_enough_failures(fingers[ours.failed])
    comparisons = [_compare(ours, peer, discardings[peer], fingers, enough) for peer in peers]
    levels = sorted({*range(0, 100, 10), default_threshold})
    rows = [_row(ours, trial.qualities[OURS], level) for level in levels]
    # A lower one would let in what is no finger, which a labelled set does not show.
    candidates = [row for row in rows if row.threshold >= default_threshold]
    return Verdict(matcher, comparisons, rows, *_advised(candidates, enough))


def are_enough_failures(fingers: np.ndarray) -> bool:
    """Whether these, the fingers of the failed pairs, can tell two measures apart."""
    return len(fingers) >= _FEWEST_FAILURES and len(set(fingers)) >= _FEWEST_FAILING_FINGERS


def _compare(
    ours: Discarding, peer: str, theirs: Discarding, fingers: np.ndarray, enough: bool
) -> Comparison:
    low, high = ours.lead_over(theirs, fingers)
    outcome: Outcome = "better" if low > 0 else "worse" if high < 0 else "no_difference"
    lead = theirs.area() - ours.area()
    return Comparison(peer, outcome if enough else "too_few_failures", lead, low, high)


def _row(ours: Discarding, scores: np.ndarray, threshold: float) -> ThresholdRow:
    failed = ours.failed[ours.quality >= threshold]
    error_rate = float(failed.mean()) if len(failed) else None
    retake_rate = float((scores < threshold).mean())
    return ThresholdRow(float(threshold), retake_rate, len(failed), int(failed.sum()), error_rate)


def _advised(candidates: list[ThresholdRow], enough: bool) -> tuple[ThresholdRow, str]:
    """The first candidate is the default."""
    if not enough:
        return candidates[0], "the default, as there are too few failures to choose another"
    bearable = [row for row in candidates if row.pairs and row.retake_rate <= MOST_DISCARDED]
    if not bearable:
        return candidates[0], "the default, which already asks for many retakes"
    best = min(bearable, key=lambda row: max(row.failures / row.pairs, _LOW_ERROR_RATE))
    if best.failures <= _LOW_ERROR_RATE * best.pairs:
        return best, f"the lowest from the default up with at most {_LOW_ERROR_RATE:.0%} of errors"
    return best, f"which errs least among those with at most {MOST_DISCARDED:.0%} of retakes"
