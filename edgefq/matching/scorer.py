"""The score between two templates, and the score that impostors reach at each rate."""

import math

import numpy as np

from .. import _kernels
from ..runtime.bundle import Bundle
from .template import Template

DEFAULT_FMR = 1e-4
FMR_EXPONENTS = range(1, 10)  # a bundle holds a threshold for ten to the minus each of these


class Scorer:
    def __init__(self, bundle: Bundle) -> None:
        self._scores = [bundle.threshold("ridges", f"fmr_1e-{n}") for n in FMR_EXPONENTS]

    def score(self, first: Template, second: Template) -> float:
        """From 0 to 100."""
        if first.to_bytes() > second.to_bytes():  # so that the order of the two cannot matter
            first, second = second, first
        return 100 * _kernels.match_score(first.cells, second.cells)

    def threshold(self, fmr: float) -> float:
        """Past the strictest that the bundle holds, its last step repeats."""
        decades = -math.log10(fmr)
        beyond = max(decades - FMR_EXPONENTS[-1], 0) * (self._scores[-1] - self._scores[-2])
        return float(np.interp(decades, FMR_EXPONENTS, self._scores)) + beyond
