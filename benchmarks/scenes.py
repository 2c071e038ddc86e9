"""How well the outlines fit on generated scenes: python benchmarks/scenes.py FOLDER [BUNDLE]

FOLDER comes from `edgefq synth FOLDER --kind scene`.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

import edgefq
from edgefq.datasets import read_table

folder = Path(sys.argv[1])
assessor = edgefq.Assessor(*sys.argv[2:3])
overlaps, tones, spurious = [], [], 0
for _, row in read_table(folder / "manifest.csv", ("path", "tips", "tone")):
    truth = cv2.imread(str(folder / row["tips"]), cv2.IMREAD_GRAYSCALE)
    found = [
        cv2.fillConvexPoly(np.zeros_like(truth), np.rint(finger.polygon).astype(np.int32), 1) > 0
        for finger in assessor.assess(folder / row["path"]).fingers
    ]
    spurious += sum((truth[mask] > 0).mean() < 0.25 for mask in found)
    for digit in np.unique(truth[truth > 0]):
        tip = truth == digit
        overlaps.append(max(((tip & mask).sum() / (tip | mask).sum() for mask in found), default=0))
        tones.append(int(row["tone"]))

iou, tone = np.array(overlaps), np.array(tones)
hit = iou > 0.5
print(f"{len(iou)} tips, {hit.mean():.1%} found, {spurious} outlines on no tip")
print(f"mean IoU {iou.mean():.3f} with misses as they are, {iou[hit].mean():.3f} of those found")
print("found by Monk tone:", *(f"{hit[tone == each].mean():.0%}" for each in np.unique(tone)))
