"""Stage one learns NFIQ2 on prints, and stage two the labels on pairs of photos (section 3.3)."""

import copy
import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from edgefq.errors import ArgumentError

from ...devices import low_precision
from ...labels.losses import global_loss, regional_loss
from ...labels.samples import Samples
from ...loop import Batch, Budget, Losses, fit, polynomial_decay
from ...optimisers import adam
from ...run import Run
from .inputs import Inputs
from .model import Fusion, QualityPredictor, Variant
from .objective import feature_loss
from .settings import Schedule

_WEIGHT_DECAY, _POLYNOMIAL_POWER = 5e-4, 0.9


def train_on_prints(
    run: Run, name: str, schedule: Schedule, start: QualityPredictor, prints: Inputs, labels: Tensor
) -> QualityPredictor:
    if len(labels) < 2:
        raise ArgumentError("NFIQ2 scored none of the prints: stage one needs contact prints")
    model = copy.deepcopy(start)

    def batch_of(rows: np.ndarray, _: int) -> Batch:
        return {"inputs": prints[rows], "labels": labels[rows]}

    def losses(batch: Batch) -> dict[str, Tensor]:
        return {"score": global_loss(model.score(model.encoder(batch["inputs"])), batch["labels"])}

    _fit(
        run, name, schedule, schedule.print_epochs, np.arange(len(labels)), model, batch_of, losses
    )
    return model


def train_on_photos(
    run: Run,
    name: str,
    schedule: Schedule,
    start: QualityPredictor,
    photos: Inputs,
    data: Samples,
    variant: Variant,
) -> QualityPredictor:
    torch.manual_seed(run.seed)
    predictor, partners = copy.deepcopy(start), _Partners(data)
    gallery_encoder, fusion = copy.deepcopy(start.encoder), Fusion(start.width)

    def batch_of(rows: np.ndarray, step: int) -> Batch:
        batch = {"inputs": photos[rows], "labels": data.labels[rows], "maps": data.maps[rows]}
        if not variant.fusion:
            return batch
        rng = np.random.default_rng(run.seed_for("partners", step))
        others, scores, mated = partners.draw(rows, rng)
        return batch | {"gallery": photos[others], "scores": scores, "mated": mated}

    def losses(batch: Batch) -> dict[str, Tensor]:
        features = predictor.encoder(batch["inputs"])
        named = {"score": global_loss(predictor.score(features), batch["labels"])}
        if variant.regional:
            named["map"] = regional_loss(predictor.quality_map(features), batch["maps"])
        if variant.fusion:
            gallery = gallery_encoder(batch["gallery"])
            predicted = fusion(features, gallery)
            named["pair"] = feature_loss(
                predicted, batch["scores"], features, gallery, batch["mated"]
            )
        return named

    model = nn.ModuleList([predictor, gallery_encoder, fusion] if variant.fusion else [predictor])
    _fit(run, name, schedule, schedule.photo_epochs, data.labelled, model, batch_of, losses)
    return predictor


def _fit(
    run: Run,
    name: str,
    schedule: Schedule,
    epochs: int,
    rows: np.ndarray,
    model: nn.Module,
    batch_of: Callable[[np.ndarray, int], Batch],
    losses: Losses,
) -> None:
    """With the paper's optimiser and schedule, over whole epochs."""
    steps_an_epoch = math.ceil(len(rows) / schedule.batch)

    def batches(step: int) -> Batch:
        epoch, part = divmod(step, steps_an_epoch)
        order = np.random.default_rng(run.seed_for("epoch", epoch)).permutation(rows)
        return {k: x.to(run.device) for k, x in batch_of(order[part::steps_an_epoch], step).items()}

    fit(
        run,
        name,
        model,
        batches,
        low_precision(run.device)(losses),
        Budget(steps=epochs * steps_an_epoch),
        adam(schedule.rate, _WEIGHT_DECAY),
        schedule=polynomial_decay(_POLYNOMIAL_POWER),
    )


class _Partners:
    """Gives each candidate a gallery image: a mate or a stranger, with equal chances."""

    def __init__(self, data: Samples) -> None:
        self._pairs = data.pairs
        self._choices: list[tuple[list[int], list[int]]] = [([], []) for _ in data.images]
        for number, (pair, mated) in enumerate(
            zip(data.pairs.pairs, data.pairs.mated, strict=True)
        ):
            for image in pair:
                self._choices[image][int(mated)].append(number)

    def draw(self, rows: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, Tensor, Tensor]:
        choices = [self._choices[row] for row in rows]
        chosen = np.array([rng.choice(each[rng.integers(2)] or each[1]) for each in choices])
        return (
            self._pairs.pairs[chosen].sum(1) - rows,
            torch.from_numpy(self._pairs.scores[chosen]).float(),
            torch.from_numpy(self._pairs.mated[chosen]),
        )
