"""Writes the table of scores that the conformance test pins. Run it when the weights change."""

import runpy
from pathlib import Path

import cv2

import edgefq

ROOT = Path(__file__).parents[1]
PRECISIONS = ("int8", "fp16", "fp32")

test = runpy.run_path(str(ROOT / "tests/kernels/test_conformance.py"))
assessors = [edgefq.Assessor(backend="cpu", precision=each) for each in PRECISIONS]
rows = [("image", "change", *PRECISIONS)]
for path in sorted((ROOT / "edgefq/samples").iterdir()):
    for name, change in test["CHANGES"].items():
        image = change(cv2.imread(str(path)))
        scores = [each.assess(image, color="bgr").score for each in assessors]
        rows.append((path.name, name, *map(str, scores)))
test["TABLE"].write_text("".join(",".join(row) + "\n" for row in rows))
