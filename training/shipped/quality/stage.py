"""Teaches the quality network the matchers' scores, and where their minutiae come from."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ...devices import low_precision
from ...labels.losses import global_loss, regional_loss
from ...loop import Batch, Budget, fit
from ...optimisers import muon
from ...run import Run
from ...shards import Rows, Shard
from ..networks import RidgeNet
from ..starts import FURTHER_TRAINING_RATE, load_start
from .network import QualityModel

_MINUTIAE_WEIGHT = 20
_MAPS_WEIGHT = 0.25  # of the paper's
_STEADINESS_WEIGHT = 0.1
_FLIP_SHARES = (0.15, 0.5)  # upside down, and mirrored


def train_quality(run: Run, examples: list[Shard], budget: Budget) -> None:
    torch.manual_seed(run.seed)
    model = QualityModel(run.trained("ridges", RidgeNet()))
    size = 24 if run.device.type == "cpu" else 192
    columns = {name: Rows(examples, name) for name in examples[0]}

    def batches(number: int) -> Batch:
        rng = np.random.default_rng(run.seed_for("quality", number))
        rows = rng.integers(len(columns["points"]), size=size)
        batch = _two_views(rng, {name: column[rows] for name, column in columns.items()})
        return {name: values.to(run.device) for name, values in batch.items()}

    def losses(batch: Batch) -> dict[str, Tensor]:
        with low_precision(run.device):
            found = model.read(batch["planes"])
            log_counts = model.minutiae(found.features).float() - 2
        labels, recoverable = batch["points"], F.avg_pool2d(batch["recoverable"], 2)
        maps = regional_loss(found.clarity, batch["clarity"]) + regional_loss(
            found.recoverable, recoverable
        )
        scores = found.weighted_points()
        return {
            "bozorth3": global_loss(found.points[:, 0], labels[:, 0]),
            "own": global_loss(found.points[:, 1], labels[:, 1]),
            "maps": _MAPS_WEIGHT * maps,
            # A score is one number an image, from which the encoder learns the generator's quirks.
            # Where Mindtct finds true and false minutiae is hundreds, which hold on real sensors.
            "minutiae": _MINUTIAE_WEIGHT * F.poisson_nll_loss(log_counts, batch["minutiae"]),
            "steadiness": _STEADINESS_WEIGHT * F.smooth_l1_loss(scores[: size // 3], scores[size:]),
        }

    started = load_start(run, model.to(run.device), batches(0)["planes"])
    rate = 1.5e-3 * (FURTHER_TRAINING_RATE if started else 1)
    fit(run, "quality", model, batches, losses, budget, muon(rate))


def _two_views(rng: np.random.Generator, examples: dict[str, Tensor]) -> dict[str, Tensor]:
    """The first view of every example, then the second of a third of them, each flipped or not."""
    twice = slice(len(examples["points"]) // 3)
    names = ("planes", "clarity", "recoverable", "minutiae")
    views = {name: torch.cat([examples[name][:, 0], examples[name][twice, 1]]) for name in names}
    pixels = views["planes"].view(torch.int16)[..., 0]  # whole pixels flip several times faster
    for axis, share in zip((-2, -1), _FLIP_SHARES, strict=True):
        chosen = torch.from_numpy(rng.random(len(pixels)) < share)
        for each in (pixels, *(views[name] for name in names[1:])):
            each[chosen] = each[chosen].flip(axis)
    return views | {"points": torch.cat([examples["points"], examples["points"][twice]])}
