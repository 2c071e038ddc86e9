"""A matcher's scores on pairs from a labelled set of images."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from typing_extensions import Unpack

from ..errors import NoFingerError
from ..fingers.hints import HintOptions, KindHint
from ..matcher import Matcher
from ..matching.ridges import FingerSource
from ..matching.template import Template
from .datasets import LabelledImage
from .discard import Discarding
from .verification import ErrorCurve

Features = TypeVar("Features")

REFUSED = -1.0  # below every score, so that a refusal counts as a non-match


@dataclass(frozen=True, eq=False)
class PairScores:
    pairs: np.ndarray  # two images' numbers in each row
    scores: np.ndarray
    mated: np.ndarray

    @classmethod
    def of(cls, images: list[LabelledImage], pairs: np.ndarray, scores: np.ndarray) -> "PairScores":
        fingers = finger_numbers(images)[pairs]
        return cls(pairs, scores, fingers[:, 0] == fingers[:, 1])

    @cached_property
    def curve(self) -> ErrorCurve:
        return ErrorCurve.of(self.scores, self.mated)

    def failed(self, fmr: float) -> np.ndarray:
        """For each mated pair, whether it fails at the lowest threshold that holds `fmr`."""
        return self.scores[self.mated] < self.curve.threshold_at(fmr)

    def discarding(self, quality: np.ndarray, fmr: float) -> Discarding:
        return Discarding(self.failed(fmr), quality[self.pairs[self.mated]].min(1))


def finger_numbers(images: list[LabelledImage]) -> np.ndarray:
    return np.unique([image.finger for image in images], return_inverse=True)[1]


def template_or_none(
    matcher: Matcher, source: FingerSource, **hints: Unpack[HintOptions]
) -> Template | None:
    try:
        return matcher.template(source, **hints)
    except NoFingerError:
        return None


def enrol(matcher: Matcher, image: LabelledImage, kind: KindHint = "auto") -> Template | None:
    return template_or_none(matcher, image.path, kind=kind, dpi=image.dpi)


def choose_pairs(
    images: list[LabelledImage], probes: int | None = None, non_mated: int = 1_000_000
) -> np.ndarray:
    """Every mated pair, and every non-mated one or a seeded sample of about `non_mated`.

    With `probes`, that many images from the start are each paired with the rest.
    """
    fingers, count = finger_numbers(images), len(images)
    share = non_mated / max(probes * (count - probes) if probes else count * (count - 1) / 2, 1)
    rng, rows = np.random.default_rng(0), []
    for row in range(probes or count):
        others = np.arange(probes or row + 1, count)
        chosen = others[(fingers[others] == fingers[row]) | (rng.random(len(others)) < share)]
        rows.append(np.stack([np.full_like(chosen, row), chosen], 1))
    return np.concatenate(rows)


def score_pairs(
    features: Sequence[Features | None],
    compare: Callable[[Features, Features], float],
    pairs: Iterable[Sequence[int]],
) -> np.ndarray:
    both = ((features[row], features[column]) for row, column in pairs)
    return np.array([REFUSED if a is None or b is None else compare(a, b) for a, b in both], float)
