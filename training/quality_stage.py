"""Learns the matchers' scores, cell by cell, from the ridge network's features."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .judges import bozorth3_points
from .labels import Shards
from .loop import fit, low_precision
from .networks import RidgeNet, conv
from .run import Run

_SCORE_PER_EVIDENCE = 0.8


class QualityModel(nn.Module):
    """Ridge planes to scores, which the SDK clips to 0 to 100, and a map from 0 to 1.

    The encoder stays frozen: fine-tuned, it learns the generator's noise and misjudges real
    sensors. Each matcher has a head of its own, since their mean ranks better than one shared head.
    """

    OUTPUTS = ("contact_score", "photo_score", "map")

    def __init__(self, net: RidgeNet) -> None:
        super().__init__()
        self.net = net.requires_grad_(False).eval()
        fine, cells, coarse = net.WIDTHS
        self.judges = nn.ModuleList(_head(fine + cells + coarse, 48, 48) for _ in range(2))
        self.clarity = _head(fine + cells, 32, 16)
        self.reliability = nn.Conv2d(cells, 1, 1).requires_grad_(False)
        descriptor_head = net.descriptor_head.state_dict()
        self.reliability.load_state_dict({key: rows[-1:] for key, rows in descriptor_head.items()})

    def train(self, mode: bool = True) -> "QualityModel":
        super().train(mode)
        self.net.eval()
        return self

    def read(self, planes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The heads' features, the chance that each place is reliable, and the map."""
        x4, x8, x16 = self.net.encode(planes)
        cells = torch.cat([F.avg_pool2d(x4, 2), x8], 1)
        reliable = torch.sigmoid(F.avg_pool2d(self.reliability(x8).float(), 2))
        clarity = torch.sigmoid(self.clarity(cells)[:, 0].float())
        return torch.cat([F.avg_pool2d(cells, 2), x16], 1), reliable, clarity

    def points(self, judge: int, features: Tensor, reliable: Tensor) -> Tensor:
        """Evidence adds up over the finger, so a smaller one scores lower."""
        evidence = F.softplus(self.judges[judge](features).float()) * reliable
        return bozorth3_points(_SCORE_PER_EVIDENCE * evidence.sum((1, 2, 3)))

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        features, reliable, clarity = self.read(planes)
        by_bozorth3, by_own = (self.points(judge, features, reliable) for judge in range(2))
        return (by_bozorth3 + by_own) * 0.5, by_own, clarity


def _head(inputs: int, first: int, second: int) -> nn.Sequential:
    return nn.Sequential(
        conv(inputs, first, kernel=1), conv(first, second), nn.Conv2d(second, 1, 1)
    )


def train_quality(run: Run, by_bozorth3: Shards, by_own: Shards, seconds: float) -> None:
    torch.manual_seed(run.seed)
    model = QualityModel(run.trained("ridges", RidgeNet()))
    size = 40 if run.device.type == "cpu" else 128

    def step(number: int, spent: float) -> dict[str, Tensor]:
        rng = np.random.default_rng(run.seed_for("quality", number))
        examples = [
            _example(rng, shards[index])
            for shards in (by_bozorth3, by_own)
            for index in rng.integers(len(shards), size=size)
        ]
        planes, points, clarity = (
            torch.stack(x).to(run.device) for x in zip(*examples, strict=True)
        )
        losses = {}
        with low_precision(run.device):
            features, reliable, found_clarity = model.read(planes)
            for judge, name in enumerate(("bozorth3", "own")):
                rows = slice(judge * size, (judge + 1) * size)
                found = model.points(judge, features[rows], reliable[rows])
                losses[name] = F.smooth_l1_loss(found, points[rows], beta=15) / 15
        misfit = (found_clarity - clarity.nan_to_num()).square() * ~clarity.isnan()
        return {**losses, "map": 10 * misfit.mean()}

    fit(run, "quality", model, step, seconds, rate=2e-3)


def _example(rng: np.random.Generator, shard: dict[str, Tensor]) -> tuple[Tensor, Tensor, Tensor]:
    row = int(rng.integers(len(shard["points"])))
    # A mirrored or upside-down print matches just as well.
    axes = [axis for axis, share in ((0, 0.1), (1, 0.5)) if rng.random() < share]
    return shard["planes"][row].flip(axes), shard["points"][row], shard["clarity"][row].flip(axes)
