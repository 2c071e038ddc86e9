"""The shipped quality network: a small encoder, and a head for each thing that the SDK asks."""

import math
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from edgefq.quality.faults import Fault
from edgefq_calibration.layers import FloatGraph

from ...graph_weights import load_graph
from ...labels.maps import CORE_CELLS
from ...labels.points import bozorth3_points, readable_points
from ..networks import Residual, RidgeNet, conv, from_bytes

_SCORE_PER_EVIDENCE = 0.8
_STEM = 32  # channels
_READABLE_SHARE = 0.3  # of a photo's score, of which Bozorth3's points alone say too little
# Points and their scores, from a blank photo up. Equal scores cannot be ranked, so the scale is
# steepest where matching goes from rare to sure.
_SCALE = ((-160.0, 0.0), (-60.0, 17.0), (20.0, 35.0), (70.0, 90.0), (100.0, 100.0))


class Reading(NamedTuple):
    points: Tensor  # by Bozorth3, by edgefq's matcher, and by the readable area
    clarity: Tensor  # the map that users get, at stride 8
    readable: Tensor  # at stride 16
    core: Tensor  # the same near the core alone, at stride 32
    fault_odds: Tensor  # like the next two, logarithms
    finger_odds: Tensor
    photo_odds: Tensor
    features: Tensor

    def score(self) -> Tensor:
        """The points by edgefq's matcher only teach: as a part of this they rank prints worse."""
        bozorth3, _, readable = self.points.unbind(1)
        share = _READABLE_SHARE * torch.sigmoid(self.photo_odds)
        points = bozorth3 + share * (readable - bozorth3)
        first, *others = (
            (points.clamp(low, high) - low) * ((top - bottom) / (high - low))
            for (low, bottom), (high, top) in pairwise(_SCALE)
        )
        return sum(others, first)

    def readable_core(self) -> Tensor:
        return self.core.sum((1, 2)) * (16 / CORE_CELLS)


class QualityModel(nn.Module):
    """Ridge planes to the outputs that `edgefq.quality.reading` describes."""

    def __init__(self) -> None:
        super().__init__()
        self.stride4 = nn.Sequential(conv(2, _STEM, kernel=8, stride=4), Residual(_STEM))
        self.stride8 = nn.Sequential(conv(_STEM, 64, stride=2), Residual(64))
        self.stride16 = nn.Sequential(conv(64, 96, stride=2), Residual(96))
        # The deep layers learn to see through damage and light, so the heads get early ones too.
        self.from4 = conv(_STEM, 32, kernel=4, stride=4)
        self.from8 = conv(64, 32, kernel=2, stride=2)
        self.light = conv(2, 16, kernel=16, stride=16)
        # Summed, since the fastest INT8 kernels cannot join channels.
        self.shared = nn.ModuleList(conv(x, 96, kernel=1)[:2] for x in (32, 32, 96, 16))
        self.clarity = nn.Sequential(conv(64, 16), nn.Conv2d(16, 1, 1))
        self.cell_features = conv(96, 64)
        self.cells = nn.Conv2d(64, 3, 1)
        self.lessons = nn.Conv2d(64, 5, 1)  # for training only: minutiae, and two of the maps
        self.whole_features = nn.Sequential(conv(96, 64, stride=2), conv(64, 64))
        self.whole = nn.Conv2d(64, 3 + len(Fault), 1)

    def start_from(self, ridges: RidgeNet) -> None:
        """Takes its first filters, which have learnt what ridges look like."""
        first = ridges.stride4[0].state_dict()
        self.stride4[0].load_state_dict({k: x[:_STEM] if x.ndim else x for k, x in first.items()})

    def read(self, planes: Tensor) -> Reading:
        x4 = self.stride4(levels := from_bytes(planes))
        x8 = self.stride8(x4)
        parts = [self.from4(x4), self.from8(x8), self.stride16(x8), self.light(levels)]
        first, *others = (layer(x) for layer, x in zip(self.shared, parts, strict=True))
        shared = F.relu(sum(others, first))
        features = self.cell_features(shared)
        evidence, readable = self.cells(features).float().split([2, 1], 1)
        whole = self.whole(self.whole_features(shared)).float()
        core, finger, faults, photo = whole.split([1, 1, len(Fault), 1], 1)
        # Evidence adds up over the finger, so a smaller one scores lower.
        matchers = bozorth3_points(_SCORE_PER_EVIDENCE * F.softplus(evidence - 1).sum((2, 3)))
        readable = torch.sigmoid(2 * readable - 2)
        return Reading(
            points=torch.cat([matchers, readable_points(4 * readable.sum((2, 3)))], 1),
            clarity=torch.sigmoid(self.clarity(x8)[:, 0].float()),
            readable=readable[:, 0],
            core=torch.sigmoid(core[:, 0] - math.log(20)),
            fault_odds=3 * faults.mean((2, 3)),
            finger_odds=6 * finger.mean((1, 2, 3)),
            photo_odds=6 * photo.mean((1, 2, 3)),
            features=features,
        )

    def forward(self, planes: Tensor) -> tuple[Tensor, ...]:
        found = self.read(planes)
        faults = torch.sigmoid(found.fault_odds)
        return found.score(), found.clarity, faults, found.readable_core(), found.finger_odds


def model_from_graph(graph: FloatGraph, typical_planes: Tensor) -> QualityModel:
    model = QualityModel()
    load_graph(model, graph, typical_planes)
    return model
