"""From the files that a command names to what labelling and training take."""

from pathlib import Path

import numpy as np

from edgefq.errors import ArgumentError
from edgefq.evaluation.datasets import LabelledImage, read_dataset
from edgefq.evaluation.score_files import read_pair_scores
from edgefq.evaluation.trials import PairScores

from ..devices import choose_device
from ..fingers import training_images
from ..run import Run
from .samples import BUILT_IN_MATCHERS, Sources


def new_run(work: Path, seed: int, device: str, prints: Path | None = None) -> Run:
    return Run(work, seed, choose_device(device), training_images(prints))


def read_sources(
    dataset: Path, scores: Path | None, matchers: list[str] | None, model: Path | None
) -> tuple[Sources, Sources]:
    """The images to train on, and those that the manifest puts in the split named test.

    Unless `matchers` says otherwise, the labels come from the score file if there is one.
    """
    images = read_dataset(dataset)
    given = read_pair_scores(scores, images) if scores else {}
    names = matcher_names(matchers or list(given))

    def part(splits: tuple[str | None, ...]) -> Sources:
        chosen = np.array([image.split in splits for image in images])
        kept = [image for image in images if image.split in splits]
        return Sources(kept, names, {k: _among(v, chosen) for k, v in given.items()}, model)

    training, test = part((None, "train")), part(("test",))
    if not training.images:
        raise ArgumentError(f"{dataset} has a split column, but no row of it says train")
    if shared := _subjects(training.images) & _subjects(test.images):
        raise ArgumentError(f"{dataset} has subject {min(shared)} in both train and test")
    return training, test


def matcher_names(named: list[str] | None) -> tuple[str, ...]:
    return tuple(name.lower() for name in named or BUILT_IN_MATCHERS)


def read_test_sources(dataset: Path, scores: Path | None, model: Path | None) -> Sources:
    images = read_dataset(dataset)
    return Sources(
        images, given_scores=read_pair_scores(scores, images) if scores else {}, model=model
    )


def _subjects(images: list[LabelledImage]) -> set[str]:
    return {image.subject for image in images}


def _among(scores: PairScores, chosen: np.ndarray) -> PairScores:
    kept, renumbered = chosen[scores.pairs].all(1), chosen.cumsum() - 1
    return PairScores(renumbered[scores.pairs[kept]], scores.scores[kept], scores.mated[kept])
