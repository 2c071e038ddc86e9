"""A finger, upright and at the standard ridge period: what the ridge network is shown."""

import math
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from .. import _kernels
from ..images.frame import Frame
from ..images.region import Pose, Region
from ..runtime.contract import CELL, CROP_SHAPE, RIDGE_PERIOD
from .hints import Kind
from .names import FingerName

# A fingertip is about 18 mm wide and its ridges 0.45 mm apart.
RIDGES_ACROSS_A_FINGER = 40
RIDGES_PER_INCH = 57
REFERENCE_DPI = 500
PRINT_ZOOM = REFERENCE_DPI / RIDGES_PER_INCH / RIDGE_PERIOD  # enlarges a crop to 500 dpi
_SMOOTHING = 0.8
_END_TO_CENTRE = 0.6 * CROP_SHAPE[0]
PATCH_GRID = np.array([(x, y) for x in (-0.9, 0, 0.9) for y in (-1.5, -0.75, 0, 0.75, 1.5)])


@dataclass(frozen=True)
class Tip:
    """Where a fingertip is in a photo."""

    polygon: np.ndarray  # convex, as x, y
    centre: tuple[float, float]
    up: tuple[float, float]  # the unit direction in which it points
    width: float


@dataclass
class Crop:
    """`dataclasses.replace` with another pose crops the same finger anew."""

    region: Region  # grey pixels around the finger; never a buffer that a camera may reuse
    pose: Pose
    polygon: np.ndarray  # the finger's outline in the frame
    shown: np.ndarray  # the outline of what the network sees
    ridge_period: float | None  # in the frame's pixels; None where no ridges could be measured
    tip: Tip | None = None  # None for a contact print
    mirrored: bool = False  # against the print that the finger leaves, as a photo is
    name: FingerName | None = None
    gray: np.ndarray = field(init=False)
    mask: np.ndarray = field(init=False)  # 1 on the finger
    planes: np.ndarray = field(init=False)  # the network's input

    def __post_init__(self) -> None:
        self.gray, self.mask, self.planes = _kernels.crop_pixels(
            self.region, self.pose, self.polygon, self.shown
        )

    @property
    def kind(self) -> Kind:
        return "photo" if self.tip else "contact"

    @property
    def as_printed(self) -> tuple[slice, slice]:
        """The index that turns any of the crop's arrays the way round that a print is, and back."""
        return np.s_[:, :: -1 if self.mirrored else 1]

    @property
    def cells(self) -> np.ndarray:
        """Whether each cell lies on the finger."""
        return self.mask[CELL // 2 :: CELL, CELL // 2 :: CELL].view(bool)


def crop_tip(frame: Frame, tip: Tip) -> Crop:
    expected = tip.width / RIDGES_ACROSS_A_FINGER
    region = frame.gray_around(tip.polygon, 0.2 * tip.width, coarsest_step=expected / 5.5)

    patches = Pose(tip.centre, tip.up, 0.2 * tip.width, (1, 1)).to_frame(PATCH_GRID)
    period = _kernels.measure_period(region, patches, expected / 1.6, expected * 1.4)
    step = steadied_step(period, expected)
    # A long tip does not fit. Its core is nearer the end than the crease, so the crop moves there.
    excess = max(float(((tip.polygon - tip.centre) @ tip.up).max()) - _END_TO_CENTRE * step, 0)
    centre = (tip.centre[0] + excess * tip.up[0], tip.centre[1] + excess * tip.up[1])
    pose = Pose(centre, tip.up, step, CROP_SHAPE)
    if (shrinking := step / region.step) > 1.1:  # or pores and glints would alias into false ridges
        sigma = _SMOOTHING * math.sqrt(shrinking**2 - 1)
        region = replace(region, pixels=cv2.GaussianBlur(region.pixels, (5, 5), sigma))
    return Crop(region, pose, tip.polygon, tip.polygon, period, tip)


def steadied_step(measured: float | None, expected: float) -> float:
    """Each capture of a finger measures another period, so the width or dpi steadies it."""
    return math.sqrt((measured or expected) * expected) / RIDGE_PERIOD
