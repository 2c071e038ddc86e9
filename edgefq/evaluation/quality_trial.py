"""Quality measures side by side, as several matchers judge them on one set of images."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..assessor import Assessor
from ..fingers.hints import KindHint
from ..images import read_frame
from .datasets import LabelledImage
from .discard import Discarding, utility
from .nbis import Minutiae, Nbis, nfiq2
from .one_finger import OneFinger
from .peers import PeerView, edge_sharpness, peer_view
from .trials import PairScores, finger_numbers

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


def measure_images(
    assessor: Assessor,
    images: Sequence[LabelledImage],
    measures: dict[str, Measure],
    kind: KindHint = "auto",
    with_minutiae: bool = False,
    progress: Progress = lambda x, _: x,
) -> tuple[dict[str, np.ndarray], list[Minutiae | None]]:
    """Every measure's value for each image, edgefq's among them, and Mindtct's minutiae."""
    values: dict[str, list[float | None]] = defaultdict(list)
    minutiae, one_finger = [], OneFinger(assessor, images, kind)
    for image in progress(images, "Measuring quality"):
        result = one_finger.assess(image, frame := read_frame(image.path))
        values[OURS].append(result.score)
        view = peer_view(frame, result.kind, result.fingers[0].source) if result.fingers else None
        for name, measure in measures.items():
            values[name].append(measure(view) if view else None)
        minutiae.append(Nbis().extract(view.print) if view and with_minutiae else None)
    arrays = {k: np.array([NO_SCORE if x is None else x for x in v]) for k, v in values.items()}
    return arrays, minutiae
