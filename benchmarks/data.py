"""The data that docs/benchmarks.md describes, and the arguments that the scripts share."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgefq.evaluation.datasets import LabelledImage, read_dataset
from edgefq.evaluation.score_files import read_pair_scores, read_qualities
from edgefq.evaluation.trials import PairScores


@dataclass(frozen=True)
class ScoredSet:
    """A labelled set with the peers' scores from its `pairs.csv` and `manifest.csv`."""

    folder: Path
    images: list[LabelledImage]
    nfiq2: np.ndarray
    peers: dict[str, PairScores]


def scored_set(folder: Path) -> ScoredSet:
    images = read_dataset(folder)
    nfiq2 = read_qualities(folder / "manifest.csv", images)["nfiq2"]
    return ScoredSet(folder, images, nfiq2, read_pair_scores(folder / "pairs.csv", images))


def print_sets(data: Path) -> list[ScoredSet]:
    return [scored_set(folder) for folder in sorted((data / "prints").iterdir())]


def arguments(description: str | None) -> tuple[Path, dict[str, str]]:
    """The data's folder, and the settings for the SDK's constructors."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--precision", default="auto")
    settings = vars(parser.parse_args())
    return settings.pop("data"), settings
