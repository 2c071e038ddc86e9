"""Quality measures side by side, as several matchers judge them on one set of images."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..assessor import Assessor
from ..fingers.hints import KindHint
from ..images import read_frame
from ..matcher import Matcher
from ..matching.template import Template
from .datasets import LabelledImage
from .discard import Discarding, utility
from .nbis import Minutiae, Nbis, nfiq2
from .one_finger import OneFinger
from .peers import PeerView, edge_sharpness, peer_view
from .trials import PairScores, finger_numbers, template_or_none

Measure = Callable[[PeerView], float | None]
Progress = Callable[[Sequence[Any], str], Iterable[Any]]

OURS = "edgefq"
NO_SCORE = -np.inf  # an image that a measure refuses is discarded first
NIST_MEASURES: dict[str, Measure] = {"NFIQ2": lambda view: nfiq2(view.print_at_500_dpi)}
OWN_MEASURES: dict[str, Measure] = {"AIT": edge_sharpness}


@dataclass(frozen=True)
class Figure:
    matcher: str
    measure: str
    pauc: float
    low: float  # with `high`, its 95 % interval
    high: float
    utility: float | None


@dataclass(frozen=True, eq=False)
class QualityTrial:
    images: list[LabelledImage]
    matchers: dict[str, PairScores]
    qualities: dict[str, np.ndarray]  # by measure, a value for each image
    fmr: float

    def discardings(self, matcher: str) -> dict[str, Discarding]:
        scores = self.matchers[matcher]
        found = {name: scores.discarding(each, self.fmr) for name, each in self.qualities.items()}
        any_one = next(iter(found.values()))
        return found | {"random": any_one.random(), "perfect": any_one.perfect()}

    def mated_fingers(self, matcher: str) -> np.ndarray:
        """The number of each mated pair's finger."""
        scores = self.matchers[matcher]
        return finger_numbers(self.images)[scores.pairs[scores.mated, 0]]

    def figures(self) -> list[Figure]:
        figures = []
        for matcher in self.matchers:
            fingers = self.mated_fingers(matcher)
            figures += [
                Figure(matcher, name, trial.area(), *trial.interval(fingers), utility([trial]))
                for name, trial in self.discardings(matcher).items()
            ]
        return figures


class Measured(NamedTuple):
    """For each image. The minutiae and templates are None where not asked for, or refused."""

    qualities: dict[str, np.ndarray]  # by measure, edgefq's among them
    minutiae: list[Minutiae | None]  # Mindtct's
    templates: list[Template | None]


def measure_images(
    assessor: Assessor,
    images: Sequence[LabelledImage],
    measures: dict[str, Measure],
    kind: KindHint = "auto",
    *,
    with_minutiae: bool = False,
    matcher: Matcher | None = None,
    progress: Progress = lambda x, _: x,
) -> Measured:
    values: dict[str, list[float | None]] = defaultdict(list)
    minutiae, templates, one_finger = [], [], OneFinger(assessor, images, kind)
    for image in progress(images, "Measuring"):
        result = one_finger.assess(image, frame := read_frame(image.path))
        finger = next(iter(result.fingers), None)
        values[OURS].append(result.score)
        view = peer_view(frame, result.kind, finger.source) if finger else None
        for name, measure in measures.items():
            values[name].append(measure(view) if view else None)
        minutiae.append(Nbis().extract(view.print) if view and with_minutiae else None)
        templates.append(template_or_none(matcher, finger) if finger and matcher else None)
    arrays = {k: np.array([NO_SCORE if x is None else x for x in v]) for k, v in values.items()}
    return Measured(arrays, minutiae, templates)
