"""The distance between ridges, from the spectra of a few patches. It stands in for a dpi."""

import numpy as np

from .. import _kernels

_LEAST_PATCHES = 3


def ridge_period(gray: np.ndarray, centres: np.ndarray, low: float, high: float) -> float | None:
    """The typical period around `centres` (x, y), or None if none shows from `low` to `high`."""
    side = _kernels.PATCH_SIDE
    if min(gray.shape) < side:
        return None
    last = np.array(gray.shape[::-1]) - side
    corners = np.minimum(np.maximum(centres - side // 2, 0), last).astype(np.int32)
    periods = sorted(filter(None, _kernels.patch_periods(gray, corners, low, high)))
    if len(periods) < _LEAST_PATCHES:
        return None
    trim = len(periods) // 4
    middle = periods[trim : len(periods) - trim]
    return sum(middle) / len(middle)
