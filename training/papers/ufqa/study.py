"""The paper from end to end: labels, both stages, a bundle, the two ablations and the report."""

import copy
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from edgefq.errors import ArgumentError, Error
from edgefq.evaluation.quality_trial import NO_SCORE
from edgefq.runtime.bundle import Bundle, short_id
from edgefq.system.files import check_empty, new_folder
from edgefq_calibration.bundle_writer import BundleWriter

from ...labels.samples import Samples, Sources, label_samples
from ...run import Run
from ...shards import Rows
from ...shipped.export import export_network, spread
from .comparison import FULL
from .inputs import Inputs
from .judging import judged_set
from .model import QualityPredictor, Variant, fixed_layers, untrained
from .prints import labelled_prints
from .report import LOW_QUALITY, Result, write_report
from .settings import Settings
from .stages import train_on_photos, train_on_prints

_VARIANTS = {
    FULL: Variant(),
    "UFQA without fusion": Variant(fusion=False),
    "UFQA without the regional head": Variant(regional=False),
}
_THRESHOLDS = {"acceptable": float(LOW_QUALITY), "enrolment": 50.0}


@dataclass(frozen=True)
class Study:
    run: Run
    settings: Settings
    training: Sources
    tests: dict[str, Sources]


def run_study(study: Study, out: Path) -> list[Result]:
    """Writes `report.html` and `bundle`. Every stage is kept, so a second run trains nothing."""
    run, settings = study.run, study.settings
    _check_apart(study)
    fixed = fixed_layers(settings.schedule).to(run.device)
    samples = label_samples(run, study.training)
    facts = (settings.schedule, settings.most_prints, run.seed, run.prints)
    key = short_id(repr((facts, samples.images, samples.labels.tolist())))
    note = f"UFQA {key} on {len(samples.labelled)} captures, {settings.schedule}"
    if not (exported := _note_of(out / "bundle") == note):
        check_empty(out / "bundle")

    tests = {k: judged_set(run, x, settings.bozorth3_non_mated) for k, x in study.tests.items()}
    inputs = {name: Inputs(run, fixed, each.planes) for name, each in tests.items()}
    results = [Result(name, each, defaultdict(list), {}) for name, each in tests.items()]
    for name, seed, model in _models(study, key, samples, Inputs(run, fixed, samples.planes)):
        if name == FULL and not exported:
            _export(out / "bundle", study, nn.Sequential(fixed, model), samples, note)
            exported = True
        for result in results:
            scores, features = run.cached(
                f"readings-{short_id(key, name, str(seed), result.judged.id)}",
                partial(_read, model, inputs[result.name]),
            )
            result.scores[name].append(scores.numpy())
            if name in _VARIANTS:
                result.features.setdefault(name, features.numpy())

    subject = f"Trained on {len(samples.labelled)} captures from seed {run.seed}, with {settings}."
    write_report(out / "report.html", subject, results)
    return results


def _models(
    study: Study, key: str, samples: Samples, photos: Inputs
) -> Iterator[tuple[str, int, QualityPredictor]]:
    """Within a seed, the variants share stage one and the order of their batches."""
    base, settings, schedule = study.run, study.settings, study.settings.schedule
    rows = spread(len(base.prints), settings.most_prints or len(base.prints))
    shards = labelled_prints(replace(base, prints=tuple(base.prints[row] for row in rows)))
    prints = replace(photos, planes=Rows(shards, "planes"))
    labels = torch.cat([shard["labels"] for shard in shards])
    for seed in range(base.seed, base.seed + settings.seeds):
        run = replace(base, seed=seed)
        first = untrained(schedule, seed).to(run.device)
        start = train_on_prints(run, f"Stage one {seed}-{key}", schedule, first, prints, labels)
        for name in _VARIANTS if settings.ablations else [FULL]:
            checkpoint, variant = f"{name} {seed}-{key}", _VARIANTS[name]
            yield (
                name,
                seed,
                train_on_photos(run, checkpoint, schedule, start, photos, samples, variant),
            )
        yield "Stage one alone", seed, start
        yield "Untrained", seed, first


def _check_apart(study: Study) -> None:
    training = {image.path.resolve() for image in study.training.images}
    tested = {image.path.resolve() for each in study.tests.values() for image in each.images}
    if shared := training & tested:
        raise ArgumentError(f"{min(shared)} is among both the training and the test images")


@torch.no_grad()
def _read(model: QualityPredictor, inputs: Inputs) -> tuple[Tensor, Tensor]:
    """Each image's score, and its pooled features."""
    scores, pooled = [], []
    for rows in inputs.in_batches():
        features, has_finger = model.encoder(inputs[rows]), inputs.planes[rows].flatten(1).any(1)
        scores.append(model.score(features).cpu().where(has_finger.bool(), NO_SCORE))
        pooled.append(features.mean((2, 3)).cpu())
    return torch.cat(scores), torch.cat(pooled)


def _note_of(bundle: Path) -> str | None:
    with suppress(Error):
        return Bundle(bundle).manifest.get("training", {}).get("quality")
    return None


def _export(out: Path, study: Study, model: nn.Module, samples: Samples, note: str) -> None:
    with new_folder(out) as folder:
        writer = BundleWriter(folder)
        writer.copy_networks(Bundle(study.training.model), ("finder", "ridges"))
        crops = [samples.planes.rows[row] for row in samples.labelled]
        export_network(writer, "quality", copy.deepcopy(model), crops, outputs=("score", "map"))
        writer.set_thresholds("quality", _THRESHOLDS)
        writer.note_training({"quality": note})
