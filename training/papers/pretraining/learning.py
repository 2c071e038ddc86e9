"""What both stages share: the data, the encoding of a whole set, and the validation EER."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from edgefq.evaluation.verification import ErrorCurve

from ...devices import low_precision
from ...loop import Batch, Validation, fit
from ...optimisers import Optimisers
from ...run import Run
from .prints import Prints
from .settings import PATIENCE, Settings

_BATCH = 16


@dataclass(frozen=True)
class Learning:
    run: Run
    settings: Settings
    training: Prints
    validation: Prints

    def fit(
        self,
        name: str,
        model: nn.Module,
        batches: Callable[[np.random.Generator], Batch],
        loss: Callable[..., Tensor],
        optimisers: Optimisers,
        embedded: Callable[[], Tensor],
        prints_a_step: int,
        epochs: int,
    ) -> None:
        """Stops and selects by the EER of the validation prints, as `embedded` gives them."""

        def draw(number: int) -> Batch:
            return batches(np.random.default_rng(self.run.seed_for("batch", number)))

        def losses(batch: Batch) -> dict[str, Tensor]:
            with low_precision(self.run.device):
                return {"loss": loss(**batch)}

        def eer() -> float:
            scores = cosines(embedded(), self.validation).cpu().numpy()
            return ErrorCurve.of(scores, self.validation.pairs[:, 2] == 1).eer

        steps = max(len(self.training) // prints_a_step, 1)
        budget, checks = self.settings.budget(epochs * steps), Validation(eer, steps, PATIENCE)
        fit(self.run, name, model, draw, losses, budget, optimisers, validation=checks)


@torch.no_grad()
def encoded(encoder: Callable[[Tensor], Tensor], prints: Prints) -> Tensor:
    with low_precision(prints.images.device):
        return torch.cat(
            [encoder(part[:, :1] / 255).float() for part in prints.images.split(_BATCH)]
        )


def cosines(embeddings: Tensor, prints: Prints) -> Tensor:
    unit = F.normalize(embeddings)
    first, second, _ = prints.pairs.T
    return (unit[first] * unit[second]).sum(1)


def new_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**62))
