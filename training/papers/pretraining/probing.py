"""Stage 2: a siamese verifier on the frozen encoder, and the paper's future work on it."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...devices import low_precision
from ...run import Run
from .data import Prints
from .epochs import Examples, batches, fit_epochs
from .settings import BOTTLENECK, EMBEDDING, Settings
from .unet import Encoder, mlp

Features = Callable[[np.ndarray], Tensor]  # the encoder's output for these rows

_RATE = 1e-3
_ENCODER_RATE = 1e-4
_FROZEN_BATCH = 256
_ARC_MARGIN, _ARC_SCALE = 0.3, 30


@dataclass(frozen=True)
class Variant:
    unfrozen: bool = False
    arcface: bool = False  # shapes the embedding in place of the pair classifier


class Verifier(nn.Module):
    """Figure 1: tied encoders and heads, then a classifier on u, v and |u - v|."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = nn.Sequential(nn.BatchNorm1d(BOTTLENECK), mlp(BOTTLENECK, 1024, 512, EMBEDDING))
        self.classifier = mlp(3 * EMBEDDING, 256, 1)

    def log_odds(self, u: Tensor, v: Tensor) -> Tensor:
        return self.classifier(torch.cat([u, v, (u - v).abs()], 1))[:, 0].float()

    @torch.no_grad()
    def features(self, prints: Prints, device: torch.device) -> Tensor:
        self.eval()
        parts = batches(np.arange(len(prints)), 16)
        with low_precision(device):
            return torch.cat(
                [self.encoder(prints.batch(rows, device)[:, :1]) for rows in parts]
            ).float()


def train_verifier(
    run: Run,
    name: str,
    settings: Settings,
    encoder: Encoder,
    data: tuple[Prints, Prints],
    variant: Variant,
) -> Verifier:
    """The head learns on the frozen encoder first; an unfrozen variant then goes on from there."""
    verifier = Verifier(copy.deepcopy(encoder)).to(run.device)
    names, identities = np.unique(data[0].fingers, return_inverse=True)
    centres = nn.Parameter(torch.randn(len(names), EMBEDDING, device=run.device) * 0.01)
    labels = torch.from_numpy(identities).to(run.device)
    rng = np.random.default_rng(run.seed_for("pairs"))
    pairs = [rng.permutation(prints.pairs(rng)) for prints in data]

    def fit(features: list[Features], how: Settings) -> None:
        def examples(part: int) -> Examples:
            def loss(rows: np.ndarray, seed: int) -> Tensor:
                images, mated = pairs[part][rows, :2].T.ravel(), pairs[part][rows, 2]
                embedded = verifier.head(features[part](images))
                odds = verifier.log_odds(
                    *(embedded.detach() if variant.arcface else embedded).chunk(2)
                )
                total = F.binary_cross_entropy_with_logits(odds, torch.from_numpy(mated).to(odds))
                if variant.arcface and verifier.training:
                    total = total + arcface_loss(embedded, centres, labels[images])
                return total

            return Examples(len(pairs[part]), loss)

        heads = [*verifier.head.parameters(), *verifier.classifier.parameters(), centres]
        groups: list[dict[str, Any]] = [
            {"params": heads},
            {"params": verifier.encoder.parameters(), "lr": _ENCODER_RATE},
        ]
        optimiser = torch.optim.Adam(groups, _RATE, fused=True)
        fit_epochs(run, name, how, verifier, optimiser, examples(0), examples(1))

    def live(prints: Prints) -> Features:
        return lambda rows: verifier.encoder(prints.batch(rows, run.device)[:, :1])

    frozen = [verifier.features(prints, run.device) for prints in data]
    fit([each.__getitem__ for each in frozen], replace(settings, batch=_FROZEN_BATCH))
    if variant.unfrozen:
        pairs[1] = pairs[1][: len(data[1]) // 2]  # as many images as pre-training validates on
        fit([live(prints) for prints in data], replace(settings, batch=settings.batch // 2))
    return verifier.eval()


def arcface_loss(embeddings: Tensor, centres: Tensor, labels: Tensor) -> Tensor:
    """Softmax over cosines, with a margin added to the angle to the right centre."""
    cosines = (F.normalize(embeddings.float()) @ F.normalize(centres).T).float()
    angles = cosines.clamp(-1 + 1e-6, 1 - 1e-6).acos()
    angles = angles + _ARC_MARGIN * F.one_hot(labels, len(centres))
    return F.cross_entropy(_ARC_SCALE * angles.clamp(max=math.pi).cos(), labels)
