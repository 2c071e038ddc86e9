"""The two matchers whose scores the quality network learns to predict, on one scale."""

import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from edgefq import Enhancer, NoFingerError, Template
from edgefq.evaluation.nbis import Minutiae, Nbis, bozorth3
from edgefq.fingers.crop import Crop
from edgefq.fingers.prints import crop_print
from edgefq.images.frame import Frame
from edgefq.matcher import describe
from edgefq.matching.ridges import read_ridges
from edgefq.matching.scorer import DEFAULT_FMR, Scorer
from edgefq.runtime.contract import MAP_SHAPE

# What Bozorth3 gives strangers, 1 stranger in 10,000, and the best mated pairs.
_BOZORTH3_CHANCE, _BOZORTH3_MATCH, _BOZORTH3_BEST = 6.0, 25.0, 250.0
_BOZORTH3_OFFSET = 10.0  # added before the logarithm, so that differences below chance are small
_SURE_ENERGY = 0.5  # the mean square of clean ridges
_OWN_LEVELS = (0.2, 1.0, 3.75)  # the same three for edgefq's matcher, in default thresholds


def bozorth3_points(scores: Tensor) -> Tensor:
    """Linear in the logarithm: 0 at chance, and 100 for the best mated pairs."""
    low, high = (math.log(_BOZORTH3_OFFSET + score) for score in (_BOZORTH3_CHANCE, _BOZORTH3_BEST))
    return ((scores + _BOZORTH3_OFFSET).log() - low) * (100 / (high - low))


MATCH_POINTS = float(bozorth3_points(torch.tensor(_BOZORTH3_MATCH)))


@dataclass(frozen=True)
class Reference:
    """A good enrolment, as each matcher keeps it."""

    minutiae: Minutiae | None
    template: Template | None


class LabelMatchers:
    def __init__(self, matching_bundle: Path) -> None:
        self._nbis = Nbis()
        self._model = Enhancer(matching_bundle, backend="cpu", threads=1)
        self._scorer = Scorer(self._model.runtime.bundle)
        self._threshold = self._scorer.threshold(DEFAULT_FMR)

    def enhanced(self, gray: np.ndarray) -> np.ndarray | None:
        try:
            return self._model.enhance(gray, kind="contact")
        except NoFingerError:
            return None

    def minutiae(self, gray: np.ndarray) -> Minutiae | None:
        return self._nbis.extract(gray)

    def reference(self, for_bozorth3: np.ndarray, for_own: np.ndarray) -> Reference:
        crop = crop_print(Frame.of(for_own), None)
        return Reference(self.minutiae(for_bozorth3), self._template(crop) if crop else None)

    def points(self, minutiae: Minutiae | None, crop: Crop, mate: Reference) -> tuple[float, float]:
        by_bozorth3 = bozorth3_points(torch.tensor(bozorth3(minutiae, mate.minutiae)))
        probe = self._template(crop)
        own = (
            self._scorer.score(probe, mate.template) / self._threshold
            if probe and mate.template
            else 0
        )
        return float(by_bozorth3), float(np.interp(own, _OWN_LEVELS, (0, MATCH_POINTS, 100)))

    def recoverable(self, planes: np.ndarray) -> np.ndarray:
        """From 0 to 1 in each cell: how surely the enhancer can draw the ridges there."""
        (outputs,) = self._model.runtime.run("ridges", [planes])
        energy = cv2.resize(outputs["enhanced"] ** 2, MAP_SHAPE[::-1], interpolation=cv2.INTER_AREA)
        return np.minimum(energy / _SURE_ENERGY, 1)

    def _template(self, crop: Crop) -> Template | None:
        (ridges,) = read_ridges(self._model.runtime, [crop])
        return describe(ridges, self._model.model_id) if ridges.evidence else None


def minutiae_table(minutiae: Minutiae | None) -> np.ndarray:
    """A row of x, y and Mindtct's reliability for each."""
    rows = [(each.x(), each.y(), each.reliability()) for each in minutiae.get()] if minutiae else []
    return np.array(rows, float).reshape(-1, 3)
