"""The shipped quality network: the ridge network's first stages, with heads of its own."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from edgefq_calibration.layers import FloatGraph

from ...graph_weights import load_graph
from ...labels.matchers import bozorth3_points
from ..networks import NARROW, RidgeNet, conv, from_bytes

_SCORE_PER_EVIDENCE = 0.8
_GOOD_MAP = 0.45  # the mean of a good capture's maps
# Points and their scores. Equal scores cannot be ranked, so the scale is steep where captures
# crowd: at chance, and where matching goes from rare to sure. A bare match scores 29.
_SCALE = ((-4.0, 0.0), (1.0, 10.0), (22.0, 19.3), (62.0, 83.3), (100.0, 100.0))
_LOCAL_POWER = 0.25  # the paper's is 1, but the predicted points already hold most of it


class Reading(NamedTuple):
    points: Tensor  # by each matcher
    clarity: Tensor  # the map that users get
    recoverable: Tensor  # a coarser one, which is kinder to dry prints
    features: Tensor

    def weighted_points(self) -> Tensor:
        """UFQA's label, from predictions: the mean of two matchers, weighted by local quality."""
        local = (self.clarity.mean((1, 2)) + self.recoverable.mean((1, 2))) * (0.5 / _GOOD_MAP)
        return self.points.mean(1) * local**_LOCAL_POWER


class QualityModel(nn.Module):
    """Ridge planes to scores from 0 to 100, and a map from 0 to 1."""

    def __init__(self, start: RidgeNet) -> None:
        super().__init__()
        self.stride4, self.stride8, self.stride16 = start.stride4, start.stride8, start.stride16
        fine, cells, coarse = start.widths
        # The deep layers have learnt to see through damage, so the heads get the early ones too.
        self.from4, self.from8 = (
            conv(fine, 32, kernel=4, stride=4),
            conv(cells, 32, kernel=2, stride=2),
        )
        self.shared = nn.Sequential(conv(coarse + 64, 64, kernel=1), conv(64, 64))
        self.evidence = nn.Conv2d(64, 3, 1)
        self.minutiae = nn.Conv2d(64, 3, 1)  # for training only
        self.clarity = nn.Sequential(conv(cells, 16), nn.Conv2d(16, 1, 1))

    def read(self, planes: Tensor) -> Reading:
        x4 = self.stride4(from_bytes(planes))
        x8 = self.stride8(x4)
        features = self.shared(torch.cat([self.from4(x4), self.from8(x8), self.stride16(x8)], 1))
        cells = self.evidence(features).float()
        # Evidence adds up over the finger, so a smaller one scores lower.
        evidence = F.softplus(cells[:, :2] - 1).sum((2, 3))
        return Reading(
            points=bozorth3_points(_SCORE_PER_EVIDENCE * evidence),
            clarity=torch.sigmoid(self.clarity(x8)[:, 0].float()),
            recoverable=torch.sigmoid(cells[:, 2]),
            features=features,
        )

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        reading = self.read(planes)
        score = _as_score(reading.weighted_points())
        return score, score.clone(), reading.clarity


def _as_score(points: Tensor) -> Tensor:
    parts = [
        (points.clamp(low, high) - low) * ((top - bottom) / (high - low))
        for (low, bottom), (high, top) in pairwise(_SCALE)
    ]
    return sum(parts[1:], parts[0])


def model_from_graph(graph: FloatGraph, typical_planes: Tensor) -> QualityModel:
    model = QualityModel(RidgeNet(NARROW))
    load_graph(model, graph, typical_planes)
    return model
