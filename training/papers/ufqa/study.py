"""The paper from end to end: labels, both stages, a bundle, the two ablations and the report."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from sklearn.manifold import TSNE

from edgefq import Assessor, Matcher
from edgefq.errors import ArgumentError
from edgefq.evaluation.datasets import LabelledImage
from edgefq.evaluation.plots import as_png, new_axes
from edgefq.evaluation.quality_trial import NO_SCORE, QualityTrial
from edgefq.evaluation.trial_plan import TrialPlan, run_trial
from edgefq.reports import page
from edgefq.reports.evaluation import discard_parts
from edgefq.runtime.bundle import Bundle, short_id
from edgefq.system.files import check_empty, new_folder
from edgefq_calibration.bundle_writer import BundleWriter

from ...labels.samples import Samples, Sources, label_samples
from ...run import Run
from ...shipped.export import export_network
from .model import QualityPredictor, Variant
from .prints import labelled_prints
from .stages import Schedule, train_on_photos, train_on_prints

FULL = "UFQA"
ABLATIONS = {
    "UFQA without fusion": Variant(fusion=False),
    "UFQA without the regional head": Variant(regional=False),
}
_LOW_QUALITY = 40  # where the paper divides its t-SNE figure; also the bundle's threshold
_FAIR_QUALITY = 50  # the bundle's threshold for enrolment


@dataclass(frozen=True)
class Study:
    run: Run
    schedule: Schedule
    training: Sources
    test: Sources
    ablations: bool


def run_study(study: Study, out: Path) -> tuple[Path, QualityTrial]:
    run, schedule = study.run, study.schedule
    check_empty(out / "bundle")
    _check_apart(study.training.images, study.test.images)
    samples, held_out = label_samples(run, study.training), label_samples(run, study.test)
    key = short_id(repr((schedule, run.seed, run.prints)))
    start = train_on_prints(run, f"prints-{key}", schedule, labelled_prints(run))
    key = short_id(key, repr((samples.images, samples.labels.tolist())))
    models = {
        name: train_on_photos(run, f"{name}-{key}", schedule, start, samples, variant)
        for name, variant in ({FULL: Variant()} | (ABLATIONS if study.ablations else {})).items()
    }

    readings = {name: _read(run, model, held_out) for name, model in models.items()}
    plan = TrialPlan(study.test.images, given_scores=study.test.given_scores)
    trial, _ = run_trial(plan, Assessor(study.test.model), Matcher(study.test.model))
    predicted = {
        name: _lowest_by_image(scores, held_out, study.test.images)
        for name, (scores, _) in readings.items()
    }
    trial = replace(trial, qualities=trial.qualities | predicted)

    parts = [
        page.paragraph(f"Trained on {len(samples.labelled)} captures with {schedule}."),
        *discard_parts(trial, trial.figures()),
    ]
    for name, (_, features) in readings.items():
        parts += [page.heading(f"t-SNE of {name}"), page.plot(_tsne(features, held_out), "t-SNE")]
    page.write_page(out / "report.html", "UFQA", parts)
    with new_folder(out / "bundle") as folder:
        writer = BundleWriter(folder)
        writer.copy_networks(Bundle(study.training.model), ("finder", "ridges"))
        crops = [samples.planes.rows[row] for row in samples.labelled]
        export_network(writer, "quality", models[FULL], crops, outputs=("score", "map"))
        writer.set_thresholds("quality", {"acceptable": _LOW_QUALITY, "enrolment": _FAIR_QUALITY})
        writer.note_training({"quality": f"UFQA on {len(samples.labelled)} captures, {schedule}"})
    return out / "report.html", trial


def _lowest_by_image(scores: np.ndarray, data: Samples, images: list[LabelledImage]) -> np.ndarray:
    """An image scores what its worst finger does, as in an `Assessment`."""
    number_of = {image: number for number, image in enumerate(images)}
    lowest = np.full(len(images), np.inf)
    np.minimum.at(lowest, [number_of[image] for image in data.images], scores)
    return lowest


def _check_apart(training: list[LabelledImage], test: list[LabelledImage]) -> None:
    if shared := {each.path.resolve() for each in training} & {
        each.path.resolve() for each in test
    }:
        raise ArgumentError(f"{min(shared)} is among both the training and the test images")


@torch.no_grad()
def _read(run: Run, model: QualityPredictor, data: Samples) -> tuple[np.ndarray, np.ndarray]:
    """Each finger's score, and its pooled features."""
    scores, pooled = [], []
    for rows in np.array_split(np.arange(len(data.images)), len(data.images) // 32 + 1):
        planes = data.planes[rows].to(run.device)
        features = model.encoder(planes)
        scores.append(model.score(features).where(planes.flatten(1).any(1).bool(), NO_SCORE))
        pooled.append(features.mean((2, 3)))
    return torch.cat(scores).cpu().numpy(), torch.cat(pooled).cpu().numpy()


def _tsne(features: np.ndarray, data: Samples) -> bytes:
    """Coloured by label, not by prediction, which would divide any model's own features."""
    rows = data.labelled
    places = TSNE(perplexity=min(30, len(rows) / 4), random_state=0).fit_transform(features[rows])
    axes, low = new_axes("", ""), data.labels[rows].numpy() < _LOW_QUALITY
    axes.scatter(*places[low].T, s=12, color="tab:red", label=f"Label under {_LOW_QUALITY}")
    axes.scatter(*places[~low].T, s=12, color="tab:blue", label=f"{_LOW_QUALITY} or more")
    return as_png(axes)
