"""The two matchers whose scores the quality model learns to predict."""

import math
from collections.abc import Callable
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from edgefq import Template
from edgefq.crop import Crop, crop_print
from edgefq.evaluation.nbis import Nbis, bozorth3
from edgefq.frame import Frame
from edgefq.matcher import describe, similarity
from edgefq.ridges import Ridges

from .networks import RidgeModel, channels_last

# From a probe's crop and its whole image to points: 0 at chance, and about 100 at best.
Scorer = Callable[[Crop, np.ndarray], float]

# What each matcher gives strangers, 1 stranger in 10,000, and the best mated pairs.
_BOZORTH3_CHANCE, _BOZORTH3_MATCH, _BOZORTH3_BEST = 6.0, 25.0, 250.0
_OWN_LEVELS = (3.0, 15.0, 60.0)
_BOZORTH3_OFFSET = 10.0  # added before the logarithm, so that differences below chance are small


class Judge(Protocol):
    photo_share: float  # of the examples that it labels

    def against(self, reference: np.ndarray) -> Scorer:
        """Scores probes against this contact print."""


class Bozorth3:
    photo_share = 0.0  # Mindtct is built for ink, and fails on photos that match well

    def against(self, reference: np.ndarray) -> Scorer:
        nbis = Nbis()
        enrolled = nbis.extract(reference)

        def points(crop: Crop, gray: np.ndarray) -> float:
            return float(bozorth3_points(torch.tensor(bozorth3(nbis.extract(gray), enrolled))))

        return points


class OwnMatcher:
    photo_share = 0.6

    def __init__(self, model: RidgeModel) -> None:
        self.model = channels_last(model)

    def against(self, reference: np.ndarray) -> Scorer:
        enrolled = self._template(crop_print(Frame(reference), None))

        def points(crop: Crop, gray: np.ndarray) -> float:
            probe = self._template(crop)
            score = similarity(probe, enrolled) if probe and enrolled else 0
            return float(np.interp(score, _OWN_LEVELS, (0, MATCH_POINTS, 100)))

        return points

    @torch.no_grad()
    def _template(self, crop: Crop | None) -> Template | None:
        if crop is None:
            return None
        outputs = (each[0].numpy() for each in self.model(torch.from_numpy(crop.planes[None])))
        ridges = Ridges(crop, False, dict(zip(RidgeModel.OUTPUTS, outputs, strict=True)))
        return describe(ridges, model_id="0" * 16) if ridges.evidence else None


def bozorth3_points(scores: Tensor) -> Tensor:
    """Linear in the logarithm: 0 at chance, and 100 for the best mated pairs."""
    low, high = (math.log(_BOZORTH3_OFFSET + score) for score in (_BOZORTH3_CHANCE, _BOZORTH3_BEST))
    return ((scores + _BOZORTH3_OFFSET).log() - low) * (100 / (high - low))


MATCH_POINTS = float(bozorth3_points(torch.tensor(_BOZORTH3_MATCH)))
