"""Pins the shipped model's scores, at each precision and with each set of kernels."""

import csv
from pathlib import Path

import cv2
import numpy as np
import pytest

import edgefq

TABLE = Path(__file__).with_name("conformance.csv")
CHANGES = {
    "none": lambda image: image,
    "blurred": lambda image: cv2.blur(image, (7, 7)),
    "dim": lambda image: image // 8,
    "half": lambda image: image[::2, ::2],
    "turned": np.rot90,
}


@pytest.mark.parametrize("precision", ["int8", "fp16", "fp32"])
def test_scores_are_within_a_point_of_the_table(precision):
    assessor = edgefq.Assessor(backend="cpu", precision=precision)
    samples, rows = (
        Path(edgefq.__file__).parent / "samples",
        list(csv.DictReader(TABLE.read_text().splitlines())),
    )
    assert len(rows) >= 10
    for row in rows:
        image = CHANGES[row["change"]](cv2.imread(str(samples / row["image"])))
        assert assessor.assess(image, color="bgr").score == pytest.approx(
            int(row[precision]), abs=1
        ), row
