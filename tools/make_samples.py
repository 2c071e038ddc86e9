"""Draws the synthetic images in edgefq/samples. Needs the synth extra."""

from pathlib import Path

import cv2
import torch

from edgefq.fingers.crop import PRINT_ZOOM
from edgefq_training.synth.contact import contact_print
from edgefq_training.synth.draw import Draw, sample, to_bytes
from edgefq_training.synth.hands import DIGITS
from edgefq_training.synth.masters import masters
from edgefq_training.synth.placement import pressed
from edgefq_training.synth.scenes import Shot, scenes

FOLDER = Path(__file__).parents[1] / "edgefq" / "samples"
CPU = torch.device("cpu")
SEED = 3

# Every digit gets the same ridges, so that the photo and the prints are of one finger.
master = masters(SEED, 1, CPU)
shot = Shot((1080, 1920), "finger", finger_width=340, degradation=0, tone=6)
photo = scenes(SEED, shot, master.expand(1, DIGITS, -1, -1)).rgb[0].permute(1, 2, 0).numpy()
cv2.imwrite(str(FOLDER / "finger.jpg"), photo[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])

draw = Draw(SEED, 2, (400, 320), CPU)
place = pressed(draw, PRINT_ZOOM, draw.normal(0.12), offset=10)
ridges = sample(master.expand(2, -1, -1, -1), place.x, place.y)
prints = contact_print(draw, ridges, place.inside, PRINT_ZOOM, draw.uniform(0.1, 0.3))
for number, gray in enumerate(to_bytes(prints)[:, 0].numpy(), 1):
    cv2.imwrite(str(FOLDER / f"print_{number}.png"), gray)
