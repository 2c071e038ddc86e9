"""Fits the packaged matching models' score calibrations again. Run it when cropping changes.

python tools/calibrate_scores.py PRINTS, where PRINTS is the data set that they were trained on.
Stored templates stay valid.
"""

import json
import sys
from pathlib import Path

import edgefq
from edgefq.matching.calibration import FIRST_DESIGN, PLAIN_PROJECTION
from edgefq.runtime.bundle import MANIFEST, SHIPPED, Bundle
from edgefq.runtime.catalogue import RELEASED
from edgefq_training.fingers import training_images
from edgefq_training.shipped.scoring.pairs import draw_samples
from edgefq_training.shipped.scoring.projection import fit_projection
from edgefq_training.shipped.scoring.stage import OPEN_LEVELS, fit_calibration, ridge_levels

FIRST_MODEL = "96331eadcfaced4d"


def change(folder: Path, thresholds: dict[str, float], **entries: object) -> None:
    manifest = json.loads((folder / MANIFEST).read_text())
    manifest["networks"]["ridges"]["thresholds"] |= thresholds
    manifest["networks"]["ridges"] |= entries
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")


images = training_images(Path(sys.argv[1]))
for folder in (SHIPPED, *sorted(each for each in RELEASED.iterdir() if each.is_dir())):
    model_id = Bundle(folder).network("ridges").id
    if folder == SHIPPED:  # a released model keeps the levels that its templates were made with
        change(folder, OPEN_LEVELS | ridge_levels(edgefq.Matcher(threads=1), images))
    samples = draw_samples(edgefq.Matcher(model_id, backend="cpu", threads=1), images, seed=0)
    calibration, pairs = fit_calibration(samples, fit_projection, seed=0)
    change(folder, {}, score_calibration=calibration.to_json())
    print(f"{model_id}: calibration {calibration.id}, from {pairs} impostor pairs")
    if model_id == FIRST_MODEL:
        general, _ = fit_calibration(samples, lambda *_: PLAIN_PROJECTION, seed=0)
        FIRST_DESIGN.write_text(json.dumps(general.to_json(), indent=1) + "\n")
