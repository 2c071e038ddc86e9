"""Stage 1: the ways to pre-train the encoder. Each turns a batch of prints into a loss."""

import copy
import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...loop import Batch
from ...optimisers import adam
from .augmentation import jittered, moved
from .learning import Learning, encoded, new_seed
from .unet import Encoder, SkipDroppingDecoder, SteeredDecoder, UNetDecoder, mlp

_PROJECTION = 128
_WHITENING_PAIRS = 384


@dataclass(frozen=True)
class Choice:
    """What the grid search varies. A method ignores what it has no use for."""

    rate: float = 1e-2
    temperature: float = 0.2
    momentum: float = 0.99


class Method(nn.Module):
    GRID: ClassVar[dict[str, tuple[float, ...]]] = {}
    BATCH = 32

    def __init__(self, encoder: Encoder, choice: Choice) -> None:
        super().__init__()
        self.encoder, self.choice = encoder, choice

    def views(self, images: Tensor, seed: int) -> Batch:
        """The arguments of `forward`, from prints with their clean truth as a second channel."""
        first, second = (jittered(n, moved(n + 1, images[:, :1])) for n in (seed, seed + 2))
        return {"first": first, "second": second}


class Enhancement(Method):
    """The paper's own: L2 between the U-Net's output and the clean print."""

    BATCH = 16  # it compares no prints with one another, so more steps serve it better
    DECODER: ClassVar[type[UNetDecoder | SteeredDecoder]] = UNetDecoder

    def __init__(self, encoder: Encoder, choice: Choice) -> None:
        super().__init__(encoder, choice)
        self.decoder = self.DECODER(encoder.widths)

    def views(self, images: Tensor, seed: int) -> Batch:
        prints, truth = moved(seed + 1, images).chunk(2, 1)
        return {"prints": jittered(seed, prints), "truth": truth}

    def enhanced(self, prints: Tensor, swapped: bool = False) -> Tensor:
        """`swapped` gives each print the bottleneck of the one before it in the batch."""
        bottleneck, skips = self.encoder.stages(prints)
        return self.decoder(bottleneck.roll(int(swapped), 0), skips)

    def forward(self, prints: Tensor, truth: Tensor) -> Tensor:
        return F.mse_loss(self.enhanced(prints), truth)


class SkipsDropped(Enhancement):
    DECODER = SkipDroppingDecoder


class Steered(Enhancement):
    DECODER = SteeredDecoder


class SimClr(Method):
    """Version 2: a three-layer projection, and NT-Xent within the batch."""

    GRID: ClassVar = {"temperature": (0.1, 0.2, 0.5)}

    def __init__(self, encoder: Encoder, choice: Choice) -> None:
        super().__init__(encoder, choice)
        hidden = encoder.hidden
        self.online = nn.Sequential(encoder, mlp(encoder.outputs, hidden, hidden, _PROJECTION))

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        views = F.normalize(self.online(torch.cat([first, second])).float())
        logits = (views @ views.T).float().fill_diagonal_(-math.inf) / self.choice.temperature
        return F.cross_entropy(
            logits, torch.arange(len(views), device=views.device).roll(len(first))
        )


class _WithTarget(Method):
    """A second network that follows the first as a moving average."""

    def __init__(self, encoder: Encoder, choice: Choice) -> None:
        super().__init__(encoder, choice)
        self.online = nn.Sequential(encoder, mlp(encoder.outputs, encoder.hidden, _PROJECTION))
        self.target = copy.deepcopy(self.online).requires_grad_(False)

    @torch.no_grad()
    def targets(self, images: Tensor) -> Tensor:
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

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        queries, keys = F.normalize(self.online(first).float()), self.targets(second)
        # The batch's other keys are negatives too. They share its normalisation statistics, which
        # removes the shortcut that MoCo's shuffling across GPUs exists to remove.
        candidates = torch.cat([keys, self.queue])
        logits = (queries @ candidates.T).float() / self.choice.temperature
        self.queue = candidates[: len(self.queue)].clone()
        return F.cross_entropy(logits, torch.arange(len(keys), device=keys.device))


class Byol(_WithTarget):
    GRID: ClassVar = {"momentum": (0.9, 0.99, 0.996)}

    def __init__(self, encoder: Encoder, choice: Choice) -> None:
        super().__init__(encoder, choice)
        self.predictor = mlp(_PROJECTION, encoder.hidden, _PROJECTION)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
        views = torch.cat([first, second])
        return _disagreement(self.predictor(self.online(views)), self.targets(views))


class SimSiam(Method):
    def __init__(self, encoder: Encoder, choice: Choice) -> None:
        super().__init__(encoder, choice)
        hidden = encoder.hidden
        projector = mlp(encoder.outputs, hidden, hidden, hidden)
        self.online = nn.Sequential(encoder, projector, nn.BatchNorm1d(hidden, affine=False))
        self.predictor = mlp(hidden, hidden // 4, hidden)

    def forward(self, first: Tensor, second: Tensor) -> Tensor:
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
    "Enhancement, as written": Enhancement,
    "Enhancement, skips dropped": SkipsDropped,
    "Enhancement, steered": Steered,
}


def pretrain(learning: Learning, name: str, kind: type[Method], choice: Choice) -> Method:
    """There is no head yet, so the validation EER is that of the whitened bottleneck."""
    torch.manual_seed(learning.run.seed)
    method, prints = kind(Encoder(learning.settings.width), choice), learning.training
    mates = prints[prints.fresh_pairs(np.random.default_rng(0), _WHITENING_PAIRS)[0]]

    def batch(rng: np.random.Generator) -> Batch:
        rows = rng.choice(len(prints), min(kind.BATCH, len(prints)), replace=False)
        return method.views(prints.batch(rows), new_seed(rng))

    def embedded() -> Tensor:
        return _whitened(*(encoded(method.encoder, each) for each in (learning.validation, mates)))

    epochs = learning.settings.epochs
    learning.fit(name, method, batch, method, adam(choice.rate), embedded, kind.BATCH, epochs)
    return method


def _whitened(features: Tensor, mates: Tensor) -> Tensor:
    """A linear probe in closed form: it shrinks the directions in which mates differ."""
    mean, deviation = mates.mean(0), mates.std(0) + 1e-6
    first, second = (mates / deviation).chunk(2)
    _, spreads, directions = torch.linalg.svd((first - second) / len(first) ** 0.5, False)
    standard = (features - mean) / deviation
    return standard - (standard @ directions.T * (1 - (1 + spreads**2).rsqrt())) @ directions
