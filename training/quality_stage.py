"""Fine-tunes the ridge network to predict the matcher's score, cell by cell."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .loop import fit, low_precision
from .networks import RidgeNet
from .run import Run

# Bozorth3 gives two strangers' prints about 6, and the best mated pairs about 250.
_OFFSET = 10.0  # added before the logarithm, so that differences below chance count for little
_WORST, _BEST = 6.0, 250.0
_SCORE_PER_EVIDENCE = 0.1


class QualityModel(nn.Module):
    """Ridge planes to a score from 0 to 100 and a map from 0 to 1."""

    def __init__(self, net: RidgeNet) -> None:
        super().__init__()
        self.net = net

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        evidence, clarity = self.net(planes)
        return quality_of(_SCORE_PER_EVIDENCE * evidence.sum((1, 2))), clarity


def quality_of(bozorth3: Tensor) -> Tensor:
    """Linear in the logarithm of the matcher's score. The SDK clips it to 0 to 100."""
    low, high = math.log(_OFFSET + _WORST), math.log(_OFFSET + _BEST)
    return ((bozorth3 + _OFFSET).log() - low) * (100 / (high - low))


def train_quality(run: Run, shards: list[dict[str, Tensor]], seconds: float) -> None:
    model = QualityModel(run.trained("ridges", RidgeNet()))
    size = 32 if run.device.type == "cpu" else 128

    def step(number: int, spent: float) -> dict[str, Tensor]:
        rng = np.random.default_rng(run.seed_for("quality", number))
        picked = [shards[index] for index in rng.integers(len(shards), size=size)]
        examples = [_example(rng, shard) for shard in picked]
        planes, scores, clarity = (
            torch.stack(part).to(run.device) for part in zip(*examples, strict=True)
        )
        with low_precision(run.device):
            quality, found_clarity = model(planes)
        known = ~clarity.isnan()
        return {
            "score": F.smooth_l1_loss(quality, quality_of(scores.float()), beta=15) / 10,
            "map": 10 * ((found_clarity - clarity.nan_to_num()).square() * known).mean(),
        }

    fit(run, "quality", model, step, seconds, rate=1.5e-3)


def _example(rng: np.random.Generator, shard: dict[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
    row = int(rng.integers(len(shard["scores"])))
    # A mirrored or upside-down print matches just as well.
    axes = [axis for axis, share in ((0, 0.15), (1, 0.5)) if rng.random() < share]
    shift = rng.integers(-2, 3, size=2).tolist()
    planes = shard["planes"][row].flip(axes).roll(shift, (0, 1))
    return planes, shard["scores"][row], shard["clarity"][row].flip(axes)
