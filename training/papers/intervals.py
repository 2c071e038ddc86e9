"""Bootstrap intervals. An estimate is an array: the figure, then its value in each resampling."""

import numpy as np

_RESAMPLINGS = 1000


def resampled(groups: np.ndarray) -> np.ndarray:
    """How often each item is drawn with its group: a row of ones, then one for each resampling.

    The draws depend on the groups alone, so the difference of two estimates is a paired one.
    """
    names, group_of = np.unique(groups, return_inverse=True)
    shares = np.full(len(names), 1 / len(names))
    draws = np.random.default_rng(0).multinomial(len(names), shares, _RESAMPLINGS)
    return np.vstack([np.ones(len(names)), draws]).astype(np.float32)[:, group_of]


def interval(estimate: np.ndarray) -> tuple[float, float]:
    """Its middle 95 %."""
    low, high = np.percentile(estimate[1:], [2.5, 97.5])
    return float(low), float(high)


def mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ values / np.maximum(weights.sum(1), 1)
