"""Good and bad captures of one finger, with the truth about each."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor

from edgefq.fingers.crop import PRINT_ZOOM, Crop
from edgefq.fingers.hints import Hints
from edgefq.fingers.pipeline import find_fingers
from edgefq.images.frame import Frame
from edgefq.images.region import Region
from edgefq.matching.ridges import Ridges, read_ridges
from edgefq.runtime import Runtime

from ..synth.contact import clean_ink
from ..synth.draw import Draw, to_bytes

CPU = torch.device("cpu")  # the matchers take the time, so a GPU would not help

Rng = np.random.Generator


@dataclass(frozen=True)
class Probe:
    frame: Frame
    ridges: Ridges  # of its crop
    truth: Region  # two planes: the true ridges, and how near the core is
    places: Region  # two planes: x and y on the finger, in a master's pixels from its centre
    faults: np.ndarray  # the share of the ridges that each `Fault` costs; NaN if unknown


@dataclass(frozen=True)
class Group:
    """One finger's probes, and flawless prints of it at 500 dpi to compare them with."""

    probes: list[Probe]
    mate: np.ndarray  # for edgefq's matcher
    minutiae_mate: np.ndarray  # for Bozorth3
    whole: np.ndarray  # all of the finger, centred as `Probe.places` is


def read(runtime: Runtime, crop: Crop) -> Ridges:
    return read_ridges(runtime, [crop], "ridges")[0]


def print_crop(runtime: Runtime, gray: np.ndarray) -> Crop | None:
    crops = find_fingers(runtime, Frame.of(gray), Hints(kind="contact")).crops
    return max(crops, key=lambda crop: int(crop.cells.sum()), default=None)


def whole_print(master: Tensor) -> np.ndarray:
    (gray,) = as_arrays(clean_ink(master, torch.ones(1)))
    return cv2.resize(gray, None, None, PRINT_ZOOM, PRINT_ZOOM)


def planes_of(*planes: Tensor) -> np.ndarray:
    """For each image of a batch, these as its channels, which come last."""
    return torch.stack(torch.broadcast_tensors(*planes), -1)[:, 0].numpy()


def new_draw(rng: Rng, shape: tuple[int, ...], count: int) -> Draw:
    return Draw(int(rng.integers(2**62)), count, (shape[0], shape[1]), CPU)


def as_levels(gray: np.ndarray) -> Tensor:
    return torch.from_numpy(gray.astype(np.float32))[None, None]


def as_arrays(levels: Tensor) -> np.ndarray:
    return to_bytes(levels)[:, 0].numpy()


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()
