"""The score between two templates, which means the same false match rate for every kind of pair."""

import math

from .. import _kernels
from ..errors import ModelError
from ..runtime.bundle import Bundle
from .calibration import calibration_of
from .template import Template

DEFAULT_FMR = 1e-4
POINTS_A_DECADE = 4  # a score rises by this much when impostors reach it ten times less often
HIGHEST_SCORE = 100.0


class Scorer:
    def __init__(self, bundle: Bundle) -> None:
        try:
            stored = calibration_of(bundle)
            self.calibration_id = stored.id
            self._projection = _kernels.Projection(stored.projection)
            self._calibration = _kernels.ScoreCalibration(*stored.numbers().values())
        except (KeyError, TypeError, ValueError) as error:
            folder = bundle.network("ridges").folder
            raise ModelError(f"the score calibration in {folder} is damaged: {error!r}") from error

    def score(self, first: Template, second: Template) -> float:
        decades = self._calibration.decades(
            first.cells(self.calibration_id, self._projection),
            second.cells(self.calibration_id, self._projection),
        )
        return min(POINTS_A_DECADE * decades, HIGHEST_SCORE)

    @staticmethod
    def threshold(fmr: float) -> float:
        return -POINTS_A_DECADE * math.log10(fmr)
