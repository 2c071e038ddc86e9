"""Draws the pictures in this folder, which are stored so that the SDK's tests need no torch.

python tests/pictures/draw.py               the contact prints
python tests/pictures/draw.py NAME...       scenes, named as the `scene` fixture names them
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from edgefq_training.synth.dataset import Request, write_dataset
from edgefq_training.synth.hands import DIGITS
from edgefq_training.synth.masters import masters
from edgefq_training.synth.scenes import Shot, scenes

HERE = Path(__file__).parent
WIDTH_WITH_RIDGES = 200


def store_scene(name, folder):
    gesture, *numbers = name.split("-")
    width, seed, tone, rows, columns, person = map(int, numbers)
    digits = masters(person, DIGITS, torch.device("cpu")).transpose(0, 1)
    made = scenes(seed, Shot((rows, columns), gesture, width, degradation=0, tone=tone), digits)
    picture = Image.fromarray(made.rgb[0].permute(1, 2, 0).numpy())
    has_ridges = width >= WIDTH_WITH_RIDGES and gesture != "tip"
    picture.save(folder / f"{name}.avif", quality=62 if has_ridges else 35, speed=7)
    tips = ((made.tip > 0.5) * (made.digit + 1))[0, 0].numpy().astype(np.uint8)
    Image.fromarray(tips).save(folder / f"{name}.tips.webp", lossless=True)


def store_prints(folder):
    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch)
        write_dataset(made, Request("contact", 6, 3, 0.4, (0, 0), seed=11), "cpu")
        for path in [*made.glob("*.png"), *made.glob("truth/*_1.clean.png")]:
            stored = folder / path.relative_to(made).with_suffix(".avif")
            stored.parent.mkdir(parents=True, exist_ok=True)
            quality = 10 if "clean" in path.name else 25
            Image.open(path).save(stored, quality=quality, speed=6, subsampling="4:0:0")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        store_scene(name, HERE / "scenes")
    if not sys.argv[1:]:
        store_prints(HERE / "prints")
