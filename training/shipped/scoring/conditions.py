"""A print as each kind of capture would show it, for fitting and for testing the match score."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import torch
from torch import Tensor

from edgefq import Matcher, NoFingerError, Template
from edgefq.evaluation.datasets import LabelledImage
from edgefq.fingers.crop import PRINT_ZOOM
from edgefq.images import read_frame

from ...fingers import real_master
from ...synth.captures import field_print, phone_photo
from ...synth.contact import live_scan
from ...synth.draw import Draw, to_bytes

Rng = np.random.Generator

_CPU = torch.device("cpu")
_PHOTO_ZOOM = 1.2


@dataclass(frozen=True)
class Original:
    """A contact print near 500 dpi."""

    image: LabelledImage

    @cached_property
    def gray(self) -> np.ndarray:
        return read_frame(self.image.path).gray()

    @cached_property
    def master(self) -> Tensor:
        return real_master(self.image)[0][None]


def window(gray: np.ndarray, rng: Rng, height: int, width: int) -> np.ndarray:
    """What a small sensor sees: a part near the middle of the ink."""
    ink = cv2.moments(cv2.absdiff(gray, cv2.blur(gray, (9, 9))))
    middle = np.array([ink["m01"], ink["m10"]]) / (ink["m00"] + 1) + rng.normal(0, 15, 2)
    spare = np.maximum(np.subtract(gray.shape, (height, width)), 0)
    top, left = (middle - (height / 2, width / 2)).clip(0, spare).astype(int)
    return gray[top : top + height, left : left + width]


def _whole(original: Original, rng: Rng) -> np.ndarray:
    return original.gray


def _flat(original: Original, rng: Rng) -> np.ndarray:
    """An ordinary sensor shows less than an inked card."""
    return window(original.gray, rng, int(rng.integers(280, 420)), int(rng.integers(250, 340)))


def _small(original: Original, rng: Rng) -> np.ndarray:
    side = rng.uniform(135, 270)
    return window(original.gray, rng, round(side * rng.uniform(1, 1.15)), round(side))


def _blurred(original: Original, rng: Rng) -> np.ndarray:
    gray = (_whole, _flat, _flat, _small)[rng.integers(4)](original, rng)
    return cv2.GaussianBlur(gray, (0, 0), rng.uniform(1.8, 4.5))


def _rescanned(original: Original, rng: Rng) -> np.ndarray:
    draw = Draw(int(rng.integers(2**62)), 1, (400, 320), _CPU)
    degradation, skin = draw.uniform(0, 0.9), _skin(original, rng)
    made = field_print(draw, skin, draw.normal(0.12), PRINT_ZOOM, degradation, live_scan)
    return to_bytes(made.gray)[0, 0].numpy()


def _photo(original: Original, rng: Rng) -> np.ndarray:
    draw = Draw(int(rng.integers(2**62)), 1, (448, 352), _CPU)
    degradation, skin = draw.uniform() ** 3, _skin(original, rng)
    made = phone_photo(draw, skin, draw.normal(0.08), _PHOTO_ZOOM, degradation)
    return to_bytes(made.gray)[0, 0].flip(1).numpy()


def _skin(original: Original, rng: Rng) -> Tensor:
    """Skin has the print's ridges without the faults of its ink."""
    ridges, clean, mask = original.master.split(1, 1)
    return torch.cat([torch.lerp(ridges, clean, rng.uniform(0.2, 0.9)), clean, mask], 1)


CONDITIONS: dict[str, Callable[[Original, Rng], np.ndarray]] = {
    "whole": _whole,
    "flat": _flat,
    "small": _small,
    "blurred": _blurred,
    "rescanned": _rescanned,
    "photo": _photo,
}


def template_of(matcher: Matcher, gray: np.ndarray, condition: str) -> Template | None:
    try:
        return matcher.template(gray, kind="photo" if condition == "photo" else "contact")
    except NoFingerError:
        return None
