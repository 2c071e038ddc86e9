"""Error against discard (EDC): how well a quality score predicts false non-matches."""

import numpy as np

MOST_DISCARDED = 0.2


def discard_area(failed: np.ndarray, quality: np.ndarray) -> float:
    """The area under the stepwise EDC curve of mated pairs, up to 20 % discarded.

    A pair's `quality` is its lower image's. Pairs of equal quality leave together.
    """
    level_of = np.unique(quality, return_inverse=True)[1]
    pairs, failures = np.bincount(level_of), np.bincount(level_of, failed)
    pairs_left, failures_left = (
        counts.sum() - counts.cumsum() + counts for counts in (pairs, failures)
    )
    discarded = np.minimum(pairs.cumsum() / len(failed), MOST_DISCARDED)
    return float(np.diff(discarded, prepend=0) @ (failures_left / pairs_left))


def utility(trials: list[tuple[np.ndarray, np.ndarray]]) -> float:
    """The share of a perfect predictor's gain over random, pooled over (failed, quality) trials."""
    chance = sum(MOST_DISCARDED * float(failed.mean()) for failed, _ in trials)
    achieved = sum(discard_area(failed, quality) for failed, quality in trials)
    perfect = sum(
        discard_area(failed, np.arange(len(failed)) - len(failed) * failed) for failed, _ in trials
    )
    return (chance - achieved) / (chance - perfect)
