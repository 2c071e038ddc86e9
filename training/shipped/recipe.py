"""The whole way from generated fingers to a bundle, within a time budget."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch.distributed as dist

from edgefq.errors import ArgumentError
from edgefq.runtime.bundle import MANIFEST, short_id
from edgefq.system.files import check_empty, new_folder

from ..backdrop_photos import backdrop_files
from ..devices import choose_device
from ..fingers import load_fingers, training_images
from ..labels.examples import labelled_examples
from ..loop import Budget
from ..run import Run
from ..shards import Shard
from .finder_data import finder_data
from .finder_stage import train_finder
from .minutiae.network import MinutiaeHead
from .minutiae.stage import train_minutiae
from .networks import FinderNet, RidgeNet
from .packing import pack_bundle, pack_matching
from .quality.network import QualityModel
from .quality.stage import train_quality
from .quality.thresholds import Trial, mated_trial
from .ridge_stage import train_ridges
from .starts import check_starts

# Seconds of learning for each minute of the budget. Making data comes on top.
_SECONDS = {"finder": 11.8, "ridges": 35.2, "quality": 8.8, "minutiae": 4.2}
# Items made for each minute on a CPU, how many times more on a GPU, and the most to hold.
_ITEMS = {
    "masters": (32, 20, 20_000),
    "scenes": (260, 10, 60_000),
    "minutiae": (40, 4, 24_000),
    "labels": (200, 4, 100_000),
    "trial fingers": (1, 4, 600),
}
_FEWEST_ITEMS = 16
_MATCHING = "matching"  # a bundle in the work folder, without a quality network


@dataclass(frozen=True)
class Recipe:
    minutes: float
    seed: int = 0
    prints: Path | None = None
    backdrops: Path | None = None
    starts: tuple[Path, ...] = ()
    imagenet: bool = True  # for the finder's encoder, unless a start has a finder


def train_bundle(
    out: Path, work: Path, recipe: Recipe, device: str, only: str | None = None
) -> None:
    minutes = recipe.minutes
    if only in (None, "export"):
        check_empty(out)
    check_starts(recipe.starts, [FinderNet(), RidgeNet(), MinutiaeHead(), QualityModel()])
    with _joined(work, recipe, device) as run:

        def count(item: str) -> int:
            each_minute, gpu_gain, most = _ITEMS[item]
            gain = 1 if run.device.type == "cpu" else gpu_gain
            return min(max(round(each_minute * gain * minutes), _FEWEST_ITEMS), most)

        fingers = load_fingers(run, count("masters"))
        budgets = {stage: Budget(share * minutes) for stage, share in _SECONDS.items()}

        def scenes() -> Any:
            return run.cached("scenes", lambda: finder_data(run, fingers, count("scenes")))

        def labels() -> list[Shard]:
            thumbnails = scenes()["thumbnails"]  # which every process has to ask for
            if run.rank == 0 and not (work / _MATCHING).exists():
                with new_folder(work / _MATCHING) as folder:
                    pack_matching(run, folder, fingers, thumbnails)
            return labelled_examples(run, fingers, work / _MATCHING, count("labels"))

        def trial() -> Trial:
            size = count("trial fingers")
            return run.cached("trial", lambda: mated_trial(run, fingers, work / _MATCHING, size))

        stages: dict[str, Callable[[], object]] = {
            "finder": lambda: train_finder(run, scenes(), budgets["finder"], recipe.imagenet),
            "ridges": lambda: train_ridges(run, fingers, budgets["ridges"]),
            "minutiae": lambda: train_minutiae(
                run, fingers, count("minutiae"), budgets["minutiae"]
            ),
            "labels": labels,
            "quality": lambda: train_quality(run, labels(), budgets["quality"]),
            "export": lambda: _export(run, out, recipe, scenes(), labels(), trial()),
        }
        for name, stage in stages.items():
            if only in (None, name):
                stage()


def _export(
    run: Run, out: Path, recipe: Recipe, scenes: Any, labels: list[Shard], trial: Trial
) -> None:
    if run.rank != 0:
        return
    training = {
        "seed": run.seed,
        "minutes": recipe.minutes,
        "imagenet": recipe.imagenet,
        "starts": len(run.starts),
        "backdrops": len(run.backdrops),
        "device": run.device.type,
        "processes": run.processes,
        "real_prints": len(run.prints),
        "scenes": len(scenes["contact"]),
        "labelled_crops": sum(len(shard["scores"]) for shard in labels),
        "steps": {stage: run.load(stage)["steps"] for stage in _SECONDS},
    }
    with new_folder(out) as folder:
        pack_bundle(run, folder, run.work / _MATCHING, labels, trial).note_training(training)
    run.console.print(f"Wrote {out / MANIFEST}", markup=False, soft_wrap=True)


@contextmanager
def _joined(work: Path, recipe: Recipe, device: str) -> Iterator[Run]:
    """Joins torchrun's other processes, if any, and refuses another run's work folder."""
    images, backdrops = training_images(recipe.prints), backdrop_files(recipe.backdrops)
    rank, processes = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    run = Run(
        work, recipe.seed, choose_device(device), images, rank, processes, recipe.starts, backdrops
    )
    if processes > 1:
        # The others wait while the first process makes the data.
        backends = "cpu:gloo,cuda:nccl" if run.device.type == "cuda" else "gloo"
        dist.init_process_group(backends, timeout=timedelta(days=1))
    try:
        files = [*(image.path for image in images), *backdrops, *recipe.starts]
        settings = [recipe.seed, recipe.imagenet, short_id(*(path.name for path in files))]
        if run.cached("settings", lambda: settings) != settings:
            raise ArgumentError(f"{work} holds a run with another seed, start, prints or backdrops")
        yield run
    finally:
        if processes > 1:
            dist.destroy_process_group()
