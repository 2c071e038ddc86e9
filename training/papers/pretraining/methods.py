"""Stage 1: five ways to pre-train the encoder. Each turns a batch of prints into a loss."""

import copy
import math
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .data import augmented
from .settings import BOTTLENECK
from .unet import Encoder, UNet, mlp

_HIDDEN = 1024
_PROJECTION = 128


@dataclass(frozen=True)
class Choice:
    """What the grid search varies. A method ignores what it has no use for."""

    rate: float = 1e-3
    temperature: float = 0.2
    momentum: float = 0.99


class Method(nn.Module):
    GRID: ClassVar[dict[str, tuple[float, ...]]] = {}

    def __init__(self, encoder: Encoder, choice: Choice) -> None:
        super().__init__()
        self.encoder, self.choice = encoder, choice

    def forward(self, batch: Tensor, seed: int) -> Tensor:
        prints = batch[:, :1]
        return self.compare(augmented(seed, prints), augmented(seed + 1, prints))

    def compare(self, first: Tensor, second: Tensor) -> Tensor:
        raise NotImplementedError


class Enhancement(Method):
    """The paper's own: L2 between the U-Net's output and the clean print."""

    def __init__(self, encoder: Encoder, choice: Choice) -> None:
        super().__init__(encoder, choice)
        self.unet = UNet(encoder)

    def forward(self, batch: Tensor, seed: int) -> Tensor:
        return F.mse_loss(self.unet(batch[:, :1]), batch[:, 1:])


class SimClr(Method):
    """Version 2: a three-layer projection, and NT-Xent within the batch."""

    GRID: ClassVar = {"temperature": (0.1, 0.2, 0.5)}

    def __init__(self, encoder: Encoder, choice: Choice) -> None:
        super().__init__(encoder, choice)
        self.online = nn.Sequential(encoder, mlp(BOTTLENECK, _HIDDEN, _HIDDEN, _PROJECTION))

    def compare(self, first: Tensor, second: Tensor) -> Tensor:
        views = F.normalize(self.online(torch.cat([first, second])).float())
        logits = (views @ views.T).float().fill_diagonal_(-math.inf) / self.choice.temperature
        return F.cross_entropy(
            logits, torch.arange(len(views), device=views.device).roll(len(first))
        )


class _WithTarget(Method):
    """A second network that follows the first as a moving average."""

    def __init__(self, encoder: Encoder, choice: Choice) -> None:
        super().__init__(encoder, choice)
        self.online = nn.Sequential(encoder, mlp(BOTTLENECK, _HIDDEN, _PROJECTION))
        self.target = copy.deepcopy(self.online).requires_grad_(False)

    @torch.no_grad()
    def targets(self, images: Tensor) -> Tensor:
        if self.training:
            for kept, new in zip(self.target.parameters(), self.online.parameters(), strict=True):
                kept.lerp_(new, 1 - self.choice.momentum)
        return F.normalize(self.target(images).float())


class MoCo(_WithTarget):
    """Version 2: InfoNCE against a queue of the target network's earlier keys."""

    GRID: ClassVar = {"temperature": (0.07, 0.2), "momentum": (0.99, 0.999)}
    queue: Tensor

    def __init__(self, encoder: Encoder, choice: Choice) -> None:
        super().__init__(encoder, choice)
        self.register_buffer("queue", F.normalize(torch.randn(1024, _PROJECTION)))

    def compare(self, first: Tensor, second: Tensor) -> Tensor:
        queries, keys = F.normalize(self.online(first).float()), self.targets(second)
        # The batch's other keys are negatives too. They share its normalisation statistics, which
        # removes the shortcut that MoCo's shuffling across GPUs exists to remove.
        candidates = torch.cat([keys, self.queue])
        logits = (queries @ candidates.T).float() / self.choice.temperature
        if self.training:
            self.queue = candidates[: len(self.queue)].clone()
        return F.cross_entropy(logits, torch.arange(len(keys), device=keys.device))


class Byol(_WithTarget):
    GRID: ClassVar = {"momentum": (0.9, 0.99, 0.996)}

    def __init__(self, encoder: Encoder, choice: Choice) -> None:
        super().__init__(encoder, choice)
        self.predictor = mlp(_PROJECTION, _HIDDEN, _PROJECTION)

    def compare(self, first: Tensor, second: Tensor) -> Tensor:
        views = torch.cat([first, second])
        return _disagreement(self.predictor(self.online(views)), self.targets(views))


class SimSiam(Method):
    def __init__(self, encoder: Encoder, choice: Choice) -> None:
        super().__init__(encoder, choice)
        projector = mlp(BOTTLENECK, _HIDDEN, _HIDDEN, _HIDDEN)
        self.online = nn.Sequential(encoder, projector, nn.BatchNorm1d(_HIDDEN, affine=False))
        self.predictor = mlp(_HIDDEN, _HIDDEN // 4, _HIDDEN)

    def compare(self, first: Tensor, second: Tensor) -> Tensor:
        projected = self.online(torch.cat([first, second]))
        return _disagreement(self.predictor(projected), projected.detach())


def _disagreement(predicted: Tensor, targets: Tensor) -> Tensor:
    """Each view predicts the other; the batch holds all first views, then all second ones."""
    others = targets.roll(len(targets) // 2, 0)
    return 2 - 2 * F.cosine_similarity(predicted.float(), others.float()).mean()


METHODS: dict[str, type[Method]] = {
    "SimCLR": SimClr,
    "SimSiam": SimSiam,
    "MoCo": MoCo,
    "BYOL": Byol,
    "Enhancement": Enhancement,
}
