"""Templates, and whether two are of the same finger."""

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from . import _kernels
from .contract import MAP_SHAPE
from .errors import ArgumentError, TemplateError
from .images import Color
from .pipeline import KindHint
from .ridges import FingerSource, RidgePipeline, Ridges
from .template import MOST_CELLS, Template, pack_template
from .thresholds import FMR_EXPONENTS, Thresholds

DEFAULT_FMR = 1e-4

_TOLERATED_TURN = math.radians(25)  # descriptors bear this much; estimates of less are mostly noise
_MOST_TURNS = 2
_ROWS, _COLUMNS = np.indices(MAP_SHAPE)
_PLACES = np.stack([_COLUMNS.ravel(), _ROWS.ravel()], 1)
# Neighbouring cells are much alike, so a large print keeps every other one rather than one patch.
_PREFERENCE = np.where((_ROWS + _COLUMNS) % 2, 0.3, 1)


@dataclass(frozen=True)
class Match:
    score: float  # 0 to 100
    is_match: bool


class Matcher(RidgePipeline):
    """Matches photos and contact prints in any mix. Threads may share one."""

    def template(
        self,
        image: FingerSource,
        *,
        color: Color | None = None,
        kind: KindHint = "auto",
        dpi: float | None = None,
    ) -> Template:
        """Of the clearest finger. Raises `NoFingerError` if none has usable ridges."""
        return self._template(self._clearest_finger(image, color, kind, dpi))

    def templates(
        self,
        image: FingerSource,
        *,
        color: Color | None = None,
        kind: KindHint = "auto",
        dpi: float | None = None,
    ) -> list[Template]:
        """One for each finger with usable ridges, from left to right as they point up."""
        return [self._template(ridges) for ridges in self._usable_fingers(image, color, kind, dpi)]

    def compare(self, first: Template, second: Template, *, fmr: float = DEFAULT_FMR) -> Match:
        """`fmr` is the share of strangers' fingers that may pass as a match."""
        for template in (first, second):
            if not isinstance(template, Template):
                raise ArgumentError(f"compare takes templates, not {type(template).__name__}")
            if template.model_id != self.model_id:
                raise TemplateError(
                    f"the template was made by model {template.model_id}, and this matcher has "
                    f"model {self.model_id}: load that bundle, or enrol the finger again"
                )
        score = similarity(first, second)
        return Match(score, score >= self.threshold(fmr))

    def threshold(self, fmr: float = DEFAULT_FMR) -> float:
        """The lowest score that counts as a match at this false match rate."""
        strictest, loosest = 10.0 ** -FMR_EXPONENTS[-1], 10.0 ** -FMR_EXPONENTS[0]
        if not (isinstance(fmr, Real) and strictest <= fmr <= loosest):
            raise ArgumentError(f"fmr must be from {strictest:g} to {loosest:g}, not {fmr!r}")
        return self._thresholds.at(fmr)

    @cached_property
    def _thresholds(self) -> Thresholds:
        return Thresholds(self._bundle)

    def _template(self, ridges: Ridges) -> Template:
        for _ in range(_MOST_TURNS):
            cos, sin = ridges.outputs["direction"].tolist()
            if abs(math.atan2(sin, cos)) <= _TOLERATED_TURN:
                break
            (turned,) = self._read([ridges.upright()], ridges.mirrored)
            if not turned.evidence:
                break
            ridges = turned
        return describe(ridges, self.model_id)


def describe(ridges: Ridges, model_id: str) -> Template:
    priority = (ridges.reliability * _PREFERENCE).ravel()
    kept = np.sort(np.argsort(-priority)[: min(np.count_nonzero(priority), MOST_CELLS)])
    descriptors = ridges.descriptors.reshape(len(priority), -1)[kept]
    return pack_template(model_id, ridges.outputs["embedding"], descriptors, _PLACES[kept])


def similarity(first: Template, second: Template) -> float:
    if first.to_bytes() > second.to_bytes():  # so that the order of the two cannot matter
        first, second = second, first
    return 100 * _kernels.match_score(first._cells, second._cells)
