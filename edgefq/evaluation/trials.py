"""A matcher's scores on a labelled set of images."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..datasets import LabelledImage
from ..errors import NoFingerError
from ..matcher import Matcher
from ..pipeline import KindHint
from ..template import Template

REFUSED = -1.0  # below every score, so that a refusal counts as a non-match
_MOST_NON_MATED = 1_000_000


@dataclass(frozen=True)
class Enrolled:
    finger: str
    template: Template | None  # None where the image was refused


@dataclass(frozen=True, eq=False)
class Scores:
    scores: np.ndarray
    mated: np.ndarray


def enrol(
    matcher: Matcher, images: Iterable[LabelledImage], kind: KindHint = "auto"
) -> list[Enrolled]:
    def template(image: LabelledImage) -> Template | None:
        try:
            return matcher.template(image.path, kind=kind, dpi=image.dpi)
        except NoFingerError:
            return None

    return [Enrolled(image.finger, template(image)) for image in images]


def choose_pairs(probes: Sequence[Enrolled], references: Sequence[Enrolled]) -> np.ndarray:
    """Every mated pair, and every non-mated one or a seeded sample of about a million."""
    within = probes is references
    fingers = np.array([each.finger for each in references])
    share = _MOST_NON_MATED * (1 + within) / (len(probes) * len(references))
    rng, rows = np.random.default_rng(0), []
    for row, probe in enumerate(probes):
        chosen = np.flatnonzero((fingers == probe.finger) | (rng.random(len(fingers)) < share))
        chosen = chosen[chosen > row] if within else chosen
        rows.append(np.stack([np.full_like(chosen, row), chosen], 1))
    return np.concatenate(rows)


def score_pairs(
    matcher: Matcher,
    probes: Sequence[Enrolled],
    references: Sequence[Enrolled],
    pairs: Iterable[Sequence[int]],
) -> Scores:
    scores, mated = [], []
    for row, column in pairs:
        first, second = probes[row].template, references[column].template
        scores.append(matcher.compare(first, second).score if first and second else REFUSED)
        mated.append(probes[row].finger == references[column].finger)
    return Scores(np.array(scores), np.array(mated, bool))
