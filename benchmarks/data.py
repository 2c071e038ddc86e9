"""The data that docs/benchmarks.md describes, and the arguments that the scripts share."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgefq.evaluation.datasets import LabelledImage, read_dataset
from edgefq.evaluation.discard import Discarding, utility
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


def share(outcomes) -> str:
    """With Wilson's 95 % interval, which takes the outcomes to be independent."""
    hits, count, z = int(np.sum(outcomes)), len(outcomes), 1.96
    spread = z * np.sqrt(hits * (count - hits) / max(count, 1) + z * z / 4)
    low, high = (hits + z * z / 2 + np.array([-spread, spread])) / (count + z * z)
    return f"{hits} of {count}, {hits / max(count, 1):.1%} ({max(low, 0):.1%} to {high:.1%})"


def utility_with_interval(trials: list[Discarding], fingers: list[np.ndarray]) -> str:
    """The 95 % interval resamples whole fingers. `fingers` numbers each trial's mated pairs."""
    count, rng, drawn = max(map(max, fingers)) + 1, np.random.default_rng(0), []
    kinds = [[x.random() for x in trials], trials, [x.perfect() for x in trials]]
    for _ in range(300):
        times = np.bincount(rng.integers(count, size=count), minlength=count)
        chance, area, least = (
            sum(x.area(times[own]) for x, own in zip(kind, fingers, strict=True)) for kind in kinds
        )
        if chance - least > 1e-12:
            drawn.append((chance - area) / (chance - least))
    low, high = np.percentile(drawn, [2.5, 97.5])
    return f"{utility(trials):.3f} ({low:.2f} to {high:.2f})"


def score_bands(assessor) -> list[float]:
    """Their edges: hopeless, refused, acceptable, enrollable, and good for any matcher."""
    return sorted({0, 20, assessor.threshold, assessor.enrolment_threshold, 60, 75, 101})
