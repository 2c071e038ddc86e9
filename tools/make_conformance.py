"""Writes the table that the conformance test pins. Run it when weights, crops or scores change."""

import csv
import runpy
from pathlib import Path

test = runpy.run_path(str(Path(__file__).parents[1] / "tests/kernels/test_conformance.py"))
rows = [row for precision in test["PRECISIONS"] for row in test["results"](precision)]
with test["TABLE"].open("w", newline="") as file:
    writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
