"""Other tools' scores, from CSV: a matcher's for pairs of images, a quality measure's for each."""

import math
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from ..errors import ArgumentError
from .datasets import MANIFEST_COLUMNS, LabelledImage
from .tables import Row, plain_text, read_table
from .trials import PairScores


def read_pair_scores(path: Path, images: list[LabelledImage]) -> dict[str, PairScores]:
    """The columns are `a`, `b`, and one for each matcher. An empty cell is a failure to match."""
    rows = read_table(path, ("a", "b"))
    find = _ImageFinder(images)
    pairs = np.array([(find(row, "a"), find(row, "b")) for row in rows]).reshape(-1, 2)
    columns = _number_columns(path, rows, ("a", "b", "mated"))
    different = pairs[:, 0] != pairs[:, 1]
    return {
        name: PairScores.of(images, pairs[different], scores[different])
        for name, scores in columns.items()
    }


def read_qualities(path: Path, images: list[LabelledImage]) -> dict[str, np.ndarray]:
    """The columns are `path`, and one for each measure. An empty cell is the lowest quality."""
    rows = read_table(path, ("path",))
    find = _ImageFinder(images)
    row_of: dict[int, int] = {}
    for number, row in enumerate(rows):
        if row_of.setdefault(find(row, "path"), number) != number:
            raise row.error(f"{row.cells['path']!r} is listed twice")
    columns = _number_columns(path, rows, MANIFEST_COLUMNS)
    if missing := [image for number, image in enumerate(images) if number not in row_of]:
        raise ArgumentError(f"{path} has no row for {missing[0].path}")
    order = [row_of[number] for number in range(len(images))]
    return {name: x[order] for name, x in columns.items()}


def _number_columns(path: Path, rows: list[Row], others: tuple[str, ...]) -> dict[str, np.ndarray]:
    """Those where a cell starts like a number, so not one of remarks."""
    names = [name for name in (rows[0].cells if rows else ()) if name and name not in others]
    names = [name for name in names if any(re.match(r"\W*\d", row.cells[name]) for row in rows)]
    if not names:
        raise ArgumentError(f"{path} has no scores")
    return {name: np.array([row.number(name, -math.inf) for row in rows]) for name in names}


class _ImageFinder:
    """Finds an image by as much of the end of its path as a score file gives."""

    def __init__(self, images: list[LabelledImage]) -> None:
        self._endings: dict[tuple[str, ...], set[int]] = defaultdict(set)
        for number, image in enumerate(images):
            parts = _parts(str(image.path.absolute()))
            for start in range(len(parts)):
                self._endings[parts[start:]].add(number)

    def __call__(self, row: Row, column: str) -> int:
        found = self._endings.get(_parts(row.cells[column]), set())
        if len(found) != 1:
            count = "several images: add its folder" if found else "no image of the data set"
            raise row.error(f"{row.cells[column]!r} names {count}")
        return next(iter(found))


def _parts(path: str) -> tuple[str, ...]:
    return Path(plain_text(path).replace("\\", "/")).parts
