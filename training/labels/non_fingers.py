"""Crops of things that have lines, and may lie where a finger should, but are none."""

import cv2
import numpy as np
import torch

from edgefq.fingers.crop import PRINT_ZOOM, Crop
from edgefq.runtime import Runtime
from edgefq.runtime.contract import RIDGE_PERIOD

from ..synth.draw import rotate, step
from ..synth.masters import MASTER_SHAPE
from ..synth.patterns import pattern, plainly_drawn
from .photos import Photo, careful_photos
from .prints import SENSORS, pressed_lines
from .probes import Rng, as_arrays, log_uniform, new_draw, print_crop, read

_COUNT = 4  # of one family
_VISIBLE_EVIDENCE = 50  # a photo of fainter lines looks like any blurred finger


def non_fingers(rng: Rng, runtime: Runtime) -> list[Crop]:
    if rng.random() < 0.7:
        return [crop for gray in _prints(rng) if (crop := print_crop(runtime, gray))]
    crops = (photo.taken({})[1] for photo in _photos(rng))
    return [crop for crop in crops if read(runtime, crop).evidence > _VISIBLE_EVIDENCE]


def _prints(rng: Rng) -> np.ndarray:
    small = (int(rng.integers(170, 260)),) * 2
    draw = new_draw(rng, (*SENSORS, small)[rng.integers(len(SENSORS) + 1)], _COUNT)
    lines = pattern(draw, PRINT_ZOOM * RIDGE_PERIOD * log_uniform(rng, 0.65, 1.6))
    (x, y), size = rotate(draw.x, draw.y, draw.normal(0.2)), draw.uniform(90, 180)
    oval = step((1 - (x / size) ** 2 - (y / (1.35 * size)) ** 2) * draw.log_uniform(2, 40))
    inside = torch.maximum(oval, draw.chance(0.35))
    if rng.random() < 0.3:
        return as_arrays(plainly_drawn(draw, lines, inside))
    return as_arrays(pressed_lines(draw, lines, inside, PRINT_ZOOM, 0.45 * draw.uniform()))


def _photos(rng: Rng) -> list[Photo]:
    """On a finger's shape: a glove, a print-out, or a screen's moire over a defocused finger."""
    draw = new_draw(rng, MASTER_SHAPE, _COUNT)
    lines = pattern(draw, RIDGE_PERIOD * log_uniform(rng, 0.75, 1.4))
    if rng.random() < 0.3:
        return careful_photos(rng, torch.cat([lines, lines, torch.ones_like(lines)], 1), _COUNT)[0]
    photos = careful_photos(rng, torch.zeros(1, 3, *MASTER_SHAPE), _COUNT)[0]
    draw = new_draw(rng, photos[0].gray.shape, _COUNT)
    moire = pattern(draw, RIDGE_PERIOD * log_uniform(rng, 0.9, 1.8)) * draw.log_uniform(1.5, 25)
    return [
        Photo(
            cv2.GaussianBlur(photo.gray, (0, 0), rng.uniform(1, 10)) + lines, photo.mask, photo.seed
        )
        for photo, lines in zip(photos, moire[:, 0].numpy(), strict=True)
    ]
