"""Fits the score's last step, from the network's few measures of a print to Bozorth3's points.

The labels are noisy and the captures generated. A whole network would learn the generator's quirks
from them, but a handful of weights cannot.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from ...labels.points import bozorth3_points
from ...shards import Shard
from .network import Measure, QualityModel

_USED = [Measure.BOZORTH3, Measure.AREA, Measure.DOTS]
_LEAST_POINTS = 20  # below this, most labels are an impostor's score, whatever the capture shows
_FEWEST_LABELS = 200
_USUAL_ERROR = 12.0  # points; larger errors count for less, as in Huber's loss
_ROUNDS, _BATCH = 6, 32


@torch.no_grad()
def fit_blend(model: QualityModel, examples: list[Shard]) -> None:
    """With too few labels, the blend stays as it is."""
    measures, points = _labelled_prints(model.cpu().eval(), examples)
    if len(points) >= _FEWEST_LABELS:
        weights = _robust_weights(measures[:, _USED], points)
        model.blend.weight[0, _USED], model.blend.bias[0] = weights[:-1], weights[-1]


def _labelled_prints(model: QualityModel, examples: list[Shard]) -> tuple[Tensor, Tensor]:
    measures, labels = [torch.empty(0, len(Measure))], []
    for shard in examples:
        rows = ~shard["is_photo"] & ~shard["scores"][:, 0].isnan()
        labels.append(shard["scores"][rows, 0])
        if rows.any():
            measures += [model.read(x).measures for x in shard["planes"][rows, 0].split(_BATCH)]
    usable = (found := torch.cat(measures))[:, Measure.BOZORTH3] > _LEAST_POINTS
    return found[usable], bozorth3_points(torch.cat(labels)[usable])


def _robust_weights(inputs: Tensor, targets: Tensor) -> Tensor:
    """One for each input, and then the intercept."""
    inputs, targets = F.pad(inputs.double(), (0, 1), value=1), targets.double()[:, None]
    trust = torch.ones_like(targets)
    for _ in range(_ROUNDS):
        weights = torch.linalg.lstsq(inputs * trust, targets * trust).solution
        trust = (_USUAL_ERROR / (targets - inputs @ weights).abs()).clamp(max=1).sqrt()
    return weights[:, 0].float()
