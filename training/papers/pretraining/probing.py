"""Stage 2: a siamese verifier on the frozen encoder, and the paper's future work on it."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...loop import Batch
from ...optimisers import adam
from .augmentation import jittered, moved
from .learning import Learning, encoded, new_seed
from .unet import mlp

_RATE, _UNFROZEN_RATE = 2e-3, 5e-4
_FROZEN_PAIRS, _UNFROZEN_PAIRS = 64, 16  # mated ones in a batch
_FROZEN_EPOCHS = 5  # for each epoch of pre-training, since they cost far less
_MOST_VIEWS = 8
_DROPOUT = 0.2
_ARC_MARGIN, _ARC_SCALE = 0.3, 30


@dataclass(frozen=True)
class Variant:
    unfrozen: bool = False
    arcface: bool = False  # shapes the embedding in place of the pair classifier


class Verifier(nn.Module):
    """Figure 1: tied encoders and heads, then a classifier on u, v and |u - v|."""

    def __init__(self, encoder: nn.Module, features: int, hidden: int, arc_fingers: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = nn.Sequential(
            nn.BatchNorm1d(features), nn.Dropout(_DROPOUT), mlp(features, hidden, hidden, hidden)
        )
        self.classifier = mlp(3 * hidden, hidden // 2, 1)
        self.centres = nn.Parameter(0.01 * torch.randn(arc_fingers, hidden))

    def log_odds(self, u: Tensor, v: Tensor) -> Tensor:
        return self.classifier(torch.cat([u, v, (u - v).abs()], 1))[:, 0].float()

    def loss(self, features: Tensor, fingers: Tensor, pairs: Tensor) -> Tensor:
        embeddings, total = self.head(features), torch.zeros((), device=features.device)
        if len(self.centres):
            total, embeddings = arcface_loss(embeddings, self.centres, fingers), embeddings.detach()
        mated = (fingers[pairs[0]] == fingers[pairs[1]]).float()
        return total + F.binary_cross_entropy_with_logits(self.log_odds(*embeddings[pairs]), mated)


def frozen_features(learning: Learning, encoder: nn.Module) -> tuple[Tensor, Tensor]:
    """Of several augmented views of each training print, and of the validation prints."""
    rng = np.random.default_rng(learning.run.seed_for("views"))
    views = [
        encoded(lambda images: encoder(_augmented(rng, images)), learning.training)
        for _ in range(min(math.ceil(learning.settings.epochs / 2), _MOST_VIEWS))
    ]
    return torch.stack(views), encoded(encoder, learning.validation)


def train_verifier(
    learning: Learning,
    name: str,
    encoder: nn.Module,
    features: tuple[Tensor, Tensor],
    variant: Variant,
) -> Verifier:
    """The head learns on the frozen encoder first; an unfrozen variant then goes on from there."""
    run, settings, prints = learning.run, learning.settings, learning.training
    views, held = features
    names, fingers = np.unique(prints.fingers, return_inverse=True)
    torch.manual_seed(run.seed)
    sizes = (held.shape[1], settings.hidden, len(names) if variant.arcface else 0)
    verifier = Verifier(copy.deepcopy(encoder), *sizes)

    def pairs_of(
        inputs: Callable[[np.random.Generator, np.ndarray], Tensor], count: int
    ) -> Callable[[np.random.Generator], Batch]:
        def batch(rng: np.random.Generator) -> Batch:
            rows, pairs = prints.fresh_pairs(rng, count)
            labels = {"fingers": fingers[rows], "pairs": pairs}
            on_device = {key: torch.from_numpy(each).to(run.device) for key, each in labels.items()}
            return {"features": inputs(rng, rows), **on_device}

        return batch

    learning.fit(
        f"{name} probe",
        verifier,
        pairs_of(
            lambda rng, rows: views[rng.integers(len(views), size=len(rows)).tolist(), rows],
            _FROZEN_PAIRS,
        ),
        verifier.loss,
        adam(_RATE),
        lambda: verifier.head(held),
        _FROZEN_PAIRS,
        _FROZEN_EPOCHS * settings.epochs,
    )
    if variant.unfrozen:
        learning.fit(
            f"{name} fine-tuning",
            verifier,
            pairs_of(lambda rng, rows: _augmented(rng, prints.batch(rows)[:, :1]), _UNFROZEN_PAIRS),
            lambda features, **labels: verifier.loss(verifier.encoder(features), **labels),
            adam(_UNFROZEN_RATE),
            lambda: verifier.head(encoded(verifier.encoder, learning.validation)),
            2 * _UNFROZEN_PAIRS,
            math.ceil(settings.epochs / 2),
        )
    return verifier


def _augmented(rng: np.random.Generator, images: Tensor) -> Tensor:
    """Gently moved, since two impressions already differ in pose."""
    return jittered(new_seed(rng), moved(new_seed(rng), images, strength=0.4))


def arcface_loss(embeddings: Tensor, centres: Tensor, labels: Tensor) -> Tensor:
    """Softmax over cosines, with a margin added to the angle to the right centre."""
    with torch.autocast(embeddings.device.type, enabled=False):  # bfloat16 cannot hold small angles
        cosines = F.normalize(embeddings.float()) @ F.normalize(centres).T
        angles = cosines.gather(1, labels[:, None]).clamp(-1 + 1e-6, 1 - 1e-6).acos()
        widened = (angles + _ARC_MARGIN).clamp(max=math.pi).cos()
        return F.cross_entropy(_ARC_SCALE * cosines.scatter(1, labels[:, None], widened), labels)
