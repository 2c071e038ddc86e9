"""The data that docs/benchmarks.md describes, and the arguments that the scripts share."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgefq.datasets import LabelledImage, read_dataset, read_table


@dataclass(frozen=True)
class ScoredSet:
    """A labelled set with the peers' scores from its `pairs.csv` and `manifest.csv`."""

    folder: Path
    images: list[LabelledImage]
    nfiq2: np.ndarray
    pairs: np.ndarray
    mated: np.ndarray
    peers: dict[str, np.ndarray]


def scored_set(folder: Path) -> ScoredSet:
    images = read_dataset(folder)
    row_of = {image.path.name: row for row, image in enumerate(images)}
    pairs = [row for _, row in read_table(folder / "pairs.csv", ("a", "b", "mated"))]
    manifest = read_table(folder / "manifest.csv", ("path",))
    return ScoredSet(
        folder,
        images,
        nfiq2=np.array([float(row["nfiq2"] or -1) for _, row in manifest]),
        pairs=np.array([(row_of[pair["a"]], row_of[pair["b"]]) for pair in pairs]),
        mated=np.array([pair["mated"] == "1" for pair in pairs]),
        peers={
            name: np.array([float(pair[name]) for pair in pairs]) for name in list(pairs[0])[3:]
        },
    )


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
