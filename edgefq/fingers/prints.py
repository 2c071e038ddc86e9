"""The contact prints in a frame: one on a sensor, a slap's fingers, or those on a page."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from .. import _kernels
from ..images.frame import Frame, Panel
from ..images.region import Pose, Region, corners
from ..runtime.contract import CROP_SHAPE, RIDGE_PERIOD
from .crop import REFERENCE_DPI, RIDGES_PER_INCH, Crop, Tip
from .scans import Scan, keep_scan


class _Ink(NamedTuple):
    """Tones that ink shows and skin does not. On more paper, the ink may be fainter."""

    most_shading: float  # the share of the darkened places that are smooth, as lit skin is
    least_extremes: float  # the share of the pixels that are nearly black or white
    least_contrast: float  # of the ridges; skin has about 0.05, and thrice that in raking light


_CLEAN = (_Ink(0.04, 0, 0.14), _Ink(0.04, 0.5, 0.07), _Ink(0.08, 0.88, 0.035))
_SMUDGED = (_Ink(0.3, 0, 0.25), _Ink(0.3, 0.5, 0.05), _Ink(0.04, 0.88, 0.02))
# Dark, or faint with no shading at all. Either is enough in a frame of `_SENSOR_PIXELS`.
_ON_A_SENSOR = (_SMUDGED[0], _Ink(0.015, 0, 0.08))
_SENSOR_PIXELS = 250_000  # fewer than a VGA camera has
_BINARY = (_Ink(1, 0.7, 0.25),)
_ONE_FINGER = 64  # ridge periods along a frame
_CLEAR_CONTRAST = 0.06
_MOST_TINT, _MANY_COLOURS = 6, 20  # grey levels
_LEAST_MOUNT = 0.3  # the share of a frame that is blank


@dataclass(kw_only=True)
class PrintCrop(Crop):
    contrast: float  # the ridges' amplitude over their grey level
    area: float  # in squared ridge periods; a flat fingertip has about 1,000
    frame_size: tuple[int, int]  # an enhanced print is drawn back in place
    scan: Scan | None = None  # for an export; a gallery does not keep it

    @property
    def cells(self) -> np.ndarray:
        """A wet finger's blots have too little contrast for the outline, but ridges still show.

        They count where the frame has no room for another finger. Residue is never that dark.
        """
        outlined = super().cells
        is_alone = max(self.frame_size) <= _ONE_FINGER * self.pose.step * RIDGE_PERIOD
        if not (is_alone and outlined.any()):
            return outlined
        levels = cv2.resize(self.gray, outlined.shape[::-1], interpolation=cv2.INTER_AREA)
        return outlined | (levels <= levels[outlined].mean())

    def is_smaller_than(self, area: float) -> bool:
        """The last faint patch of a blurred print does not count: its size is not the fault."""
        return self.area < area and self.contrast >= _CLEAR_CONTRAST

    def as_photo(self) -> Crop:
        width = float(np.ptp(self.pose.from_frame(self.polygon)[:, 0])) * self.pose.step
        tip = Tip(self.polygon, self.pose.centre, self.pose.up, width)
        return Crop(self.region, self.pose, self.polygon, self.polygon, self.ridge_period, tip)


class PrintView:
    """A frame, taken for ink on paper. Each question does only the work that it needs."""

    def __init__(self, frame: Frame, dpi: float | None) -> None:
        self._frame, self._dpi = frame, dpi
        self._crops: list[PrintCrop] | None = None
        from_grey, from_lightest, from_blend = _kernels.tints(frame)
        self._is_grey = from_grey <= _MOST_TINT
        self.has_one_tint = self._is_grey or from_lightest <= _MOST_TINT / 2  # as paper may
        self._is_colourful = from_blend > _MANY_COLOURS  # more than an ink and a paper

    def crops(self) -> list[PrintCrop]:
        if self._crops is None:
            self._crops = crop_prints(self._frame, self._dpi)
        return self._crops

    def is_plain(self) -> bool:
        """Whether it is so surely a contact print that the finder need not be asked."""
        is_sensors = self._is_grey and math.prod(self._frame.size) <= _SENSOR_PIXELS
        return self.has_one_tint and self._shows(_CLEAN + (_ON_A_SENSOR if is_sensors else ()))

    def is_likely(self) -> bool:
        """For a frame with no fingertip in it: smudged prints and tinted paper count too."""
        return self._shows(_SMUDGED if self._is_grey else _CLEAN)

    def is_possible(self) -> bool:
        """The finder takes a flower for a print. A colourful frame has to show ink as well."""
        return not self._is_colourful or self._shows(_SMUDGED)

    def is_binarised(self) -> bool:
        return self._is_grey and self._shows(_BINARY)

    def is_mounted(self) -> bool:
        """Whether something is set on a blank ground, as a sensor's image in a document is."""
        return _kernels.tones(self._frame)[2] >= _LEAST_MOUNT

    def close_up(self) -> Frame | None:
        """The print with the most ridges, in grey and filling a frame as it would a sensor."""
        ridged = (crop for crop in self.crops() if crop.ridge_period)
        crop = max(ridged, key=lambda crop: crop.area * crop.contrast, default=None)
        return Frame.of(crop.region.around(crop.polygon).pixels) if crop else None

    def _shows(self, inks: tuple[_Ink, ...]) -> bool:
        shading, extremes, _ = _kernels.tones(self._frame)
        return any(
            crop.ridge_period and crop.contrast >= ink.least_contrast
            for ink in inks
            if shading <= ink.most_shading and extremes >= ink.least_extremes
            for crop in self.crops()
        )


def crop_prints(frame: Frame, dpi: float | None, panel: Panel | None = None) -> list[PrintCrop]:
    """From left to right. The ridges set the scale, and `dpi` does only where they show none."""
    expected = (dpi or REFERENCE_DPI) / RIDGES_PER_INCH
    bounds = panel.corners if panel else corners(*frame.size)
    crops = [
        PrintCrop(
            Region(*region),
            Pose(*pose),
            polygon,
            shown,
            period,
            contrast=contrast,
            area=area,
            frame_size=frame.size,
        )
        for region, pose, polygon, shown, period, contrast, area in _kernels.find_prints(
            frame, bounds, expected, CROP_SHAPE, RIDGE_PERIOD
        )
    ]
    for crop in crops:
        crop.scan = keep_scan(frame, crop, dpi, len(crops) == 1, panel)
    return crops


def crop_print(frame: Frame, dpi: float | None) -> PrintCrop | None:
    """The largest, or None if nothing has a ridge's contrast and flow."""
    return max(crop_prints(frame, dpi), key=lambda crop: crop.area, default=None)
