"""A finger, upright and at the standard ridge period: what the ridge network is shown."""

from dataclasses import dataclass, field

import numpy as np

from .. import _kernels
from ..images.frame import Frame
from ..images.region import Pose, Region
from ..runtime.contract import CELL, CROP_SHAPE, RIDGE_PERIOD
from .hints import Kind
from .names import FingerName

RIDGES_ACROSS_A_FINGER = _kernels.RIDGES_ACROSS_A_FINGER
RIDGES_PER_INCH = 57
REFERENCE_DPI = 500
PRINT_ZOOM = REFERENCE_DPI / RIDGES_PER_INCH / RIDGE_PERIOD  # enlarges a crop to 500 dpi


@dataclass(frozen=True)
class Tip:
    """Where a fingertip is in a photo."""

    polygon: np.ndarray  # convex, as x, y
    centre: tuple[float, float]
    up: tuple[float, float]  # the unit direction in which it points
    width: float

    def shifted(self, by: tuple[float, float]) -> "Tip":
        centre = (self.centre[0] + by[0], self.centre[1] + by[1])
        return Tip(self.polygon + by, centre, self.up, self.width)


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
    region, pose, period = _kernels.place_tip_crop(frame, tip, CROP_SHAPE, RIDGE_PERIOD)
    return Crop(Region(*region), Pose(*pose), tip.polygon, tip.polygon, period, tip)
