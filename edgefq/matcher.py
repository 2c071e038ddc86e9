"""Templates, and whether two are of the same finger."""

import math
from dataclasses import dataclass
from numbers import Real

from typing_extensions import Unpack

from .errors import ArgumentError, TemplateError
from .fingers.hints import HintOptions, Hints
from .matching.ridges import FingerSource, Ridges, clearest, read_ridges, usable_ridges
from .matching.scorer import DEFAULT_FMR, Scorer
from .matching.template import Template, pack_template
from .runtime import Model, shared_runtime
from .runtime.backends import Backend, Precision
from .runtime.catalogue import packaged_bundle

_MOST_TURNS = 2
_STRICTEST_FMR, _LOOSEST_FMR = 1e-9, 0.1


@dataclass(frozen=True)
class Match:
    score: float  # 0 to 100
    is_match: bool


class Matcher:
    """Matches photos and contact prints in any mix. Threads may share one."""

    def __init__(
        self,
        model: Model = None,
        *,
        backend: Backend = "auto",
        precision: Precision = "auto",
        threads: int | None = None,
    ) -> None:
        self.runtime = shared_runtime(model, backend, precision, threads)
        self.threads = self.runtime.threads
        self.backend, self.precision, self.backend_reason = self.runtime.network(
            "descriptors"
        ).choice
        # The matching model's own id, which stays when the quality model or the finder changes.
        self.model_id = self.runtime.bundle.network("ridges").id
        self.scorer = Scorer(self.runtime.bundle)
        self.calibration_id = self.scorer.calibration_id  # scores compare only under the same one

    def __repr__(self) -> str:
        return f"Matcher(backend={self.backend!r}, precision={self.precision!r})"

    def template(self, image: FingerSource, **hints: Unpack[HintOptions]) -> Template:
        """Of the clearest finger. Raises `NoFingerError` if none has usable ridges."""
        return self._template(clearest(usable_ridges(self.runtime, image, Hints(**hints))))

    def templates(self, image: FingerSource, **hints: Unpack[HintOptions]) -> list[Template]:
        """One for each finger with usable ridges, from left to right as they point up."""
        return list(map(self._template, usable_ridges(self.runtime, image, Hints(**hints))))

    def compare(self, first: Template, second: Template, *, fmr: float = DEFAULT_FMR) -> Match:
        """`fmr` is the share of impostors that may pass as a match."""
        for template in (first, second):
            if not isinstance(template, Template):
                raise ArgumentError(f"compare takes templates, not {type(template).__name__}")
            if template.model_id != self.model_id:
                raise TemplateError(
                    f"the template was made by model {template.model_id}, and this matcher has "
                    f"model {self.model_id}: {_remedy(template.model_id)}, or enrol again"
                )
        score = self.scorer.score(first, second)
        return Match(score, score >= self.threshold(fmr))

    def threshold(self, fmr: float = DEFAULT_FMR) -> float:
        """The lowest score that counts as a match at this false match rate."""
        if not (isinstance(fmr, (float, Real)) and _STRICTEST_FMR <= fmr <= _LOOSEST_FMR):
            raise ArgumentError(f"fmr must be from {_STRICTEST_FMR} to {_LOOSEST_FMR}, not {fmr!r}")
        return self.scorer.threshold(fmr)

    def _template(self, ridges: Ridges) -> Template:
        tolerated = math.radians(self.runtime.bundle.threshold("ridges", "tolerated_turn"))
        for _ in range(_MOST_TURNS):
            cos, sin = ridges.outputs["direction"].tolist()
            if abs(math.atan2(sin, cos)) <= tolerated:
                break
            (turned,) = read_ridges(self.runtime, [ridges.upright()])
            if not turned.evidence:
                break
            ridges = turned
        return describe(ridges, self.model_id)


def _remedy(model_id: str) -> str:
    if packaged_bundle(model_id):
        return f"make and compare both templates with Matcher({model_id!r})"
    return "give Matcher the folder of the bundle that made it"


def describe(ridges: Ridges, model_id: str) -> Template:
    embedding, name = ridges.outputs["embedding"], ridges.crop.name
    return pack_template(model_id, embedding, ridges.descriptors, ridges.places, name)
