"""A contact print's own pixels, cut out for another system."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..images.frame import Frame, Panel
from ..images.record_image import RecordImage
from ..images.region import Pose, Region
from .crop import REFERENCE_DPI, RIDGES_PER_INCH, Crop

_USUAL_DPI = (350, 740)  # what the ridges of adults' prints at 500 dpi suggest
_MARGIN = 3  # ridge periods around the outline
_LEAST_SIDE = 64
_NEARLY_UPRIGHT = -0.94  # 20 degrees, within which turning would blur more than it helps


@dataclass(frozen=True)
class Scan:
    region: Region  # at 500 dpi or finer, if the image is
    dpi: float
    is_alone: bool  # in its image
    panel: Panel | None  # of a record

    @property
    def source(self) -> RecordImage | None:
        return self.panel.image if self.panel else None

    def cut_out(self, crop: Crop) -> np.ndarray:
        """At 500 dpi, where it is not resampled unless it is a slanted finger of a slap."""
        step, up = self.dpi / REFERENCE_DPI, crop.pose.up
        up = (0, -1) if self.is_alone or up[1] < _NEARLY_UPRIGHT else up
        x, y = self.region.to_frame(np.zeros(2)).tolist()
        grid = Pose((x, y), up, step, (1, 1))
        outline, margin = grid.from_frame(crop.polygon), _MARGIN * REFERENCE_DPI / RIDGES_PER_INCH
        low, high = np.floor(outline.min(0) - margin), np.ceil(outline.max(0) + margin)
        width, height = np.maximum(high - low + 1, _LEAST_SIDE).astype(int).tolist()
        x, y = grid.to_frame(low + np.array([width - 1, height - 1]) / 2).tolist()
        pose = Pose((x, y), up, step, (height, width))

        region = self.region.reduced(1.01 * step)
        to_region = pose.matrix() / region.step
        to_region[:, 2] = region.from_frame(pose.matrix()[:, 2])
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        gray = cv2.warpAffine(region.pixels, to_region, (width, height), None, flags, 0, 255)
        gray[pose.fill(crop.shown) == 0] = 255  # a slap's next finger
        return np.ascontiguousarray(gray[crop.as_printed])


def keep_scan(
    frame: Frame, crop: Crop, dpi: float | None, is_alone: bool, panel: Panel | None
) -> Scan:
    """Without a `dpi`, an image is taken for 500 unless its ridges say otherwise."""
    if not dpi:
        dpi = (crop.ridge_period or 0) * RIDGES_PER_INCH
        dpi = REFERENCE_DPI if not dpi or _USUAL_DPI[0] < dpi < _USUAL_DPI[1] else dpi
    region, step = crop.region, max(1.01 * dpi / REFERENCE_DPI, 1)
    if region.step > step:  # coarse ridges, which the networks see at half the size
        covered = region.to_frame(np.array([[0, 0], region.pixels.shape[::-1]]) - 0.5)
        finer = frame.gray_around(covered, 0, step)
        seen = cv2.resize(finer.pixels, region.pixels.shape[::-1], interpolation=cv2.INTER_AREA)
        # Light ridges on black were inverted for the crop.
        if cv2.norm(cv2.bitwise_not(seen), region.pixels) < cv2.norm(seen, region.pixels):
            finer = Region(~finer.pixels, finer.corner, finer.step)
        region = finer
    return Scan(region, dpi, is_alone, panel)
