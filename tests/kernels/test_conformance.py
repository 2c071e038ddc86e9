"""Pins the shipped model's results, at each precision and with each set of kernels.

tools/make_conformance.py writes the table.
"""

import csv
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import pytest

import edgefq

TABLE = Path(__file__).with_name("conformance.csv")
SAMPLES = Path(edgefq.__file__).parent / "samples"
PRECISIONS = ("int8", "fp16", "fp32")
CHANGES = {
    "none": lambda image: image,
    "soft": lambda image: cv2.blur(image, (5, 5)),
    "blurred": lambda image: cv2.blur(image, (9, 9)),
    "dim": lambda image: image // 8,
    "half": lambda image: image[::2, ::2],
    "turned": np.rot90,
    "partial": lambda image: image[: len(image) * 11 // 20],
    "mirrored": np.fliplr,  # another finger, to a matcher
}
# The absolute and the relative difference that another processor's rounding may make.
TOLERANCES = {
    "score": (1, 0),
    "outline_box": (2, 0),  # left, top, right and bottom, in pixels
    "outline_area": (0, 0.01),
    "embedding": (10, 0),  # every 64th value, in thousandths
    "match_score": (1, 0.03),  # against print_1.png
}


def results(precision):
    """A row of the table for each changed sample. What could not be made is left empty."""
    assessor = edgefq.Assessor(backend="cpu", precision=precision)
    matcher = edgefq.Matcher(assessor.runtime)
    enrolled = matcher.template(SAMPLES / "print_1.png")
    for path in sorted(SAMPLES.iterdir()):
        pixels = cv2.imread(str(path))
        for name, change in CHANGES.items():
            values = dict.fromkeys(TOLERANCES, ())
            for finger in assessor.assess(change(pixels), color="bgr").fingers[:1]:
                values["score"] = [finger.score]
                values["outline_box"] = [*finger.polygon.min(0), *finger.polygon.max(0)]
                values["outline_area"] = [cv2.contourArea(finger.polygon)]
                with suppress(edgefq.NoFingerError):
                    template = matcher.template(finger)
                    values["embedding"] = 1000 * template.embedding[::64]
                    values["match_score"] = [matcher.compare(template, enrolled).score]
            cells = {key: " ".join(str(round(float(x))) for x in values[key]) for key in values}
            yield {"image": path.name, "change": name, "precision": precision, **cells}


def pinned(precision):
    rows = csv.DictReader(TABLE.read_text().splitlines())
    return [row for row in rows if row["precision"] == precision]


@pytest.mark.parametrize("precision", PRECISIONS)
def test_results_are_those_of_the_table(precision):
    for found, expected in zip(results(precision), pinned(precision), strict=True):
        for column, (absolute, relative) in TOLERANCES.items():
            values, wanted = (np.array(row[column].split(), int) for row in (found, expected))
            assert values.shape == wanted.shape, (column, found, expected)
            assert np.allclose(values, wanted, relative, absolute), (column, found, expected)


@pytest.mark.parametrize("column", ["score", "match_score"])
def test_the_table_has_a_spread_of_scores(column):
    scores = [int(row[column]) for row in pinned("int8") if row[column]]
    assert np.count_nonzero(np.histogram(scores, 5, (0, 100))[0]) >= 4
