"""The match score that strangers reach at each rate."""

import math

import numpy as np

from .bundle import Bundle

FMR_EXPONENTS = range(1, 10)  # a bundle holds a threshold for ten to the minus each of these


class Thresholds:
    def __init__(self, bundle: Bundle) -> None:
        self._scores = [bundle.threshold("ridges", f"fmr_1e-{n}") for n in FMR_EXPONENTS]

    def at(self, fmr: float) -> float:
        """Past the strictest that the bundle holds, its last step repeats."""
        decades = -math.log10(fmr)
        beyond = max(decades - FMR_EXPONENTS[-1], 0) * (self._scores[-1] - self._scores[-2])
        return float(np.interp(decades, FMR_EXPONENTS, self._scores)) + beyond
