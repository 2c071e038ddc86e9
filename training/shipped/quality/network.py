"""The shipped quality network: a small encoder, and a head for each thing that the SDK asks."""

import math
from enum import IntEnum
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
_SURE_PHOTO_ODDS = 2.0
_STEM = 32  # channels
# Cells at stride 16 that are added to an area, so that a speck gains nothing by its size.
_LEAST_AREA = 20.0
# `fit_blend` replaces a print's. Half of a photo's score is the area that can be read, which still
# ranks the many photos of which Bozorth3 makes nothing.
_FIRST_BLEND = ((1.0, 0.0, 0.0, 0.0, 0.0), (0.5, 0.0, 0.5, 0.0, 0.0))
# Points and their scores, from a blank photo up. Equal scores cannot be ranked, so the scale is
# steep where photos with no ridges crowd, and where matching goes from rare to sure.
_SCALE = ((-212.0, 0.0), (-180.0, 8.0), (-80.0, 17.0), (20.0, 35.0), (70.0, 90.0), (100.0, 100.0))


class Measure(IntEnum):
    """What the score is blended from. The first three are in points."""

    BOZORTH3 = 0
    OWN_MATCHER = 1
    READABLE = 2
    AREA = 3  # a logarithm
    DOTS = 4  # how much narrower the ridges are than the valleys, as under a light touch


class Reading(NamedTuple):
    score: Tensor
    measures: Tensor
    clarity: Tensor  # the map that users get, at stride 8
    readable: Tensor  # like the next two, at stride 16
    reliability: Tensor
    dots: Tensor
    core: Tensor  # what is readable near the core, at stride 32
    fault_odds: Tensor  # like the next two, logarithms
    finger_odds: Tensor
    photo_odds: Tensor
    features: Tensor

    def readable_core(self) -> Tensor:
        return self.core.sum((1, 2)) * (16 / CORE_CELLS)


class _Bottleneck(Residual):
    def __init__(self, channels: int) -> None:
        super().__init__(channels)
        widen = conv(channels // 2, channels, kernel=1)
        self.branch = nn.Sequential(conv(channels, channels // 2), *list(widen)[:2])


class QualityModel(nn.Module):
    """Ridge planes to the outputs that `edgefq.quality.reading` describes."""

    def __init__(self) -> None:
        super().__init__()
        # The finest layers take most of the time, so they are the thinnest.
        self.stride4 = nn.Sequential(conv(2, _STEM, kernel=8, stride=4), _Bottleneck(_STEM))
        self.stride8 = nn.Sequential(conv(_STEM, 48, stride=2), Residual(48))
        self.stride16 = nn.Sequential(conv(48, 80, stride=2), Residual(80))
        # The deep layers learn to see through damage and light, so the heads get early ones too.
        self.from4 = conv(_STEM, 32, kernel=4, stride=4)
        self.from8 = conv(48, 32, kernel=2, stride=2)
        self.light = conv(2, 16, kernel=16, stride=16)
        # Summed, since the fastest INT8 kernels cannot join channels.
        self.shared = nn.ModuleList(conv(x, 96, kernel=1)[:2] for x in (32, 32, 80, 16))
        self.clarity = nn.Sequential(conv(48, 16, kernel=1), nn.Conv2d(16, 1, 1))
        self.cell_features = conv(96, 64)
        self.cells = nn.Conv2d(64, 5, 1)
        self.lessons = nn.Conv2d(64, 4, 1)  # for training only: minutiae, and sureness
        self.whole_features = nn.Sequential(conv(96, 64, stride=2), conv(64, 64))
        self.whole = nn.Conv2d(64, 4 + len(Fault), 1)
        self.blend = nn.Linear(len(Measure), 2)  # to a print's points, and a photo's
        self.blend.load_state_dict({"weight": torch.tensor(_FIRST_BLEND), "bias": torch.zeros(2)})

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
        evidence, readable, reliability, dots = self.cells(features).float().split([2, 1, 1, 1], 1)
        whole = self.whole(self.whole_features(shared)).float()
        core, finger, faults, photo, gain = whole.split([1, 1, len(Fault), 1, 1], 1)
        # Evidence adds up over the finger, so a smaller one scores lower.
        evidence = F.softplus(evidence - 1).sum((2, 3)) * gain.mean((2, 3)).exp()
        readable, reliability = torch.sigmoid(2 * readable - 2), torch.sigmoid(reliability)
        area = log_area(reliability)
        each = (
            bozorth3_points(_SCORE_PER_EVIDENCE * evidence),
            readable_points(4 * readable.sum((2, 3))),
            area,
            (reliability * dots).sum((2, 3)) / area.exp(),
        )
        measures, photo_odds = torch.cat(each, 1), 6 * photo.mean((1, 2, 3))
        as_print, as_photo = self.blend(measures).float().unbind(1)
        # Steep, since the two can lie far apart. A doubtful crop is mostly a dark print.
        is_photo = torch.sigmoid(3 * (photo_odds - _SURE_PHOTO_ODDS))
        return Reading(
            score=_scaled(as_print + is_photo * (as_photo - as_print)),
            measures=measures,
            clarity=torch.sigmoid(self.clarity(x8)[:, 0].float()),
            readable=readable[:, 0],
            reliability=reliability[:, 0],
            dots=dots[:, 0],
            core=torch.sigmoid(core[:, 0] - math.log(20)),
            fault_odds=3 * faults.mean((2, 3)),
            finger_odds=6 * finger.mean((1, 2, 3)),
            photo_odds=photo_odds,
            features=features,
        )

    def forward(self, planes: Tensor) -> tuple[Tensor, ...]:
        found = self.read(planes)
        faults = torch.sigmoid(found.fault_odds)
        return found.score, found.clarity, faults, found.readable_core(), found.finger_odds


def log_area(reliability: Tensor) -> Tensor:
    return (reliability.sum((-2, -1)) + _LEAST_AREA).log()


def _scaled(points: Tensor) -> Tensor:
    first, *others = (
        (points.clamp(low, high) - low) * ((top - bottom) / (high - low))
        for (low, bottom), (high, top) in pairwise(_SCALE)
    )
    return sum(others, first)


def model_from_graph(graph: FloatGraph, typical_planes: Tensor) -> QualityModel:
    model = QualityModel()
    load_graph(model, graph, typical_planes)
    return model
