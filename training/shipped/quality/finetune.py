"""Adapts a bundle's quality network to a site's own captures."""

import copy
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from edgefq.errors import ArgumentError
from edgefq.runtime.bundle import Bundle, short_id
from edgefq.system.files import check_empty, new_folder
from edgefq_calibration.bundle_writer import BundleWriter
from edgefq_calibration.layers import FloatGraph

from ...devices import low_precision
from ...labels.losses import global_loss, regional_loss
from ...labels.samples import Samples, Sources, label_samples
from ...loop import Batch, Budget, fit
from ...optimisers import adam
from ...run import Run
from ..export import export_network, spread
from .network import QualityModel, model_from_graph

_FEWEST_SUBJECTS = 8
_HELD_OUT_EVERY = 4
_BATCH, _RATE = 16, 5e-5


@dataclass(frozen=True)
class Outcome:
    trained_on: int
    held_out: int
    before: float  # the rank correlation of scores and labels, on the held-out subjects
    after: float


def finetune(run: Run, sources: Sources, out: Path, epochs: int) -> Outcome:
    check_empty(out)
    bundle = Bundle(sources.model)
    data = label_samples(run, sources)
    training, held_out = _split(data)
    typical = data.planes[training[spread(len(training), _BATCH)]]
    original = model_from_graph(FloatGraph(bundle.graph("quality", "fp32").path), typical)
    original.to(run.device)
    # Labels are ranks. Handing out the scores that these captures already get, in the labels'
    # order, keeps the scale, and so what the threshold means.
    scores, maps = _predict(run, original, data, training)
    targets = scores.sort().values[_ranks(data.labels[training]).round().long()]
    model = copy.deepcopy(original)

    steps_an_epoch = math.ceil(len(training) / _BATCH)

    def batches(number: int) -> Batch:
        epoch, part = divmod(number, steps_an_epoch)
        order = np.random.default_rng(run.seed_for("epoch", epoch)).permutation(len(training))
        rows = order[part::steps_an_epoch].tolist()
        batch = {"planes": data.planes[training[rows]], "maps": maps[rows]}
        if run.seed_for("mirror", number) % 2:
            batch = {name: values.flip(2) for name, values in batch.items()}
        return {name: x.to(run.device) for name, x in (batch | {"scores": targets[rows]}).items()}

    def losses(batch: Batch) -> dict[str, Tensor]:
        model.eval()  # a site's few captures must not set the normalisation
        with low_precision(run.device):
            score, quality_map, *_ = model(batch["planes"])
        return {
            "scores": global_loss(score, batch["scores"]),
            "maps": regional_loss(quality_map, batch["maps"]),
        }

    key = short_id(
        bundle.network("quality").id, repr((data.images, targets.tolist(), epochs, run.seed))
    )
    budget = Budget(steps=epochs * steps_an_epoch)
    fit(run, f"finetune-{key}", model, batches, losses, budget, adam(_RATE))
    before, after = (_agreement(run, each, data, held_out) for each in (original, model))
    if not after > before:
        raise ArgumentError(
            f"no bundle was written: on the held-out subjects the rank correlation with the labels "
            f"went from {before:.3f} to {after:.3f}. Keep the present model, or add captures"
        )
    with new_folder(out) as folder:
        writer = BundleWriter(folder)
        writer.copy_networks(bundle, bundle.with_heads("finder", "ridges"))
        export_network(writer, "quality", model, [data.planes.rows[row] for row in training])
        writer.set_thresholds("quality", bundle.network("quality").thresholds)
        writer.note_training({"quality": f"fine-tuned on {len(training)} captures"})
    return Outcome(len(training), len(held_out), before, after)


def _split(data: Samples) -> tuple[np.ndarray, np.ndarray]:
    rows = data.labelled
    subjects, subject_of = np.unique([data.images[r].subject for r in rows], return_inverse=True)
    if len(subjects) < _FEWEST_SUBJECTS:
        raise ArgumentError(
            f"fine-tuning needs {_FEWEST_SUBJECTS} subjects with mated images, not {len(subjects)}"
        )
    held = np.random.default_rng(0).permutation(len(subjects))[subject_of] % _HELD_OUT_EVERY == 0
    return rows[~held], rows[held]


@torch.no_grad()
def _predict(
    run: Run, model: QualityModel, data: Samples, rows: np.ndarray
) -> tuple[Tensor, Tensor]:
    parts = np.array_split(rows, len(rows) // _BATCH + 1)
    scores, maps, *_ = zip(
        *(model(data.planes[part].to(run.device)) for part in parts), strict=True
    )
    return torch.cat(scores).cpu(), torch.cat(maps).cpu()


def _agreement(run: Run, model: QualityModel, data: Samples, rows: np.ndarray) -> float:
    both = (_predict(run, model, data, rows)[0], data.labels[rows])
    return float(torch.corrcoef(torch.stack([_ranks(each) for each in both]))[0, 1])


def _ranks(values: Tensor) -> Tensor:
    """From 0; equal values share the mean of theirs."""
    ordered = values.sort().values
    return (
        torch.searchsorted(ordered, values) + torch.searchsorted(ordered, values, right=True) - 1
    ) / 2
