"""Stage one learns NFIQ2 on prints, and stage two the labels on pairs of photos (section 3.3)."""

import copy
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from edgefq.errors import ArgumentError, Error

from ...labels.losses import global_loss, regional_loss
from ...labels.samples import Samples
from ...run import Run
from ...shards import Rows, Shard
from .fitting import fit_adam
from .model import QualityPredictor, Ufqa, Variant
from .objective import feature_loss


@dataclass(frozen=True)
class Schedule:
    print_epochs: int = 50
    photo_epochs: int = 30
    batch: int = 100
    pretrained: bool = True


def train_on_prints(
    run: Run, name: str, schedule: Schedule, shards: list[Shard]
) -> QualityPredictor:
    planes, labels = Rows(shards, "planes"), torch.cat([shard["labels"] for shard in shards])
    if len(labels) < 2:
        raise ArgumentError("NFIQ2 scored none of the prints: it needs contact prints at 500 dpi")
    torch.manual_seed(run.seed)
    try:
        model = QualityPredictor(schedule.pretrained and not run.path(name).exists())
    except (OSError, RuntimeError) as error:
        raise Error(f"cannot get ResNet-18's ImageNet weights from the hub: {error}") from error

    def loss(rows: np.ndarray, _: np.random.Generator) -> Tensor:
        features = model.encoder(planes[rows].to(run.device))
        return global_loss(model.score(features), labels[rows].to(run.device))

    fit_adam(run, name, model, loss, np.arange(len(labels)), schedule.print_epochs, schedule.batch)
    return model


def train_on_photos(
    run: Run,
    name: str,
    schedule: Schedule,
    start: QualityPredictor,
    data: Samples,
    variant: Variant,
) -> QualityPredictor:
    torch.manual_seed(run.seed)
    model = Ufqa(copy.deepcopy(start), copy.deepcopy(start.encoder))
    predictor, partners = model.predictor, _Partners(data)

    def loss(rows: np.ndarray, rng: np.random.Generator) -> Tensor:
        features = predictor.encoder(data.planes[rows].to(run.device))
        total = global_loss(predictor.score(features), data.labels[rows].to(run.device))
        if variant.regional:
            total += regional_loss(predictor.quality_map(features), data.maps[rows].to(run.device))
        if variant.fusion:
            others, scores, mated = partners.draw(rows, rng)
            gallery = model.gallery_encoder(data.planes[others].to(run.device))
            predicted = model.fusion(features, gallery)
            total += feature_loss(
                predicted, scores.to(run.device), features, gallery, mated.to(run.device)
            )
        return total

    fit_adam(run, name, model, loss, data.labelled, schedule.photo_epochs, schedule.batch)
    return predictor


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
