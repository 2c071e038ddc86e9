"""The contact prints in a frame."""

import math
from dataclasses import replace

import cv2
import numpy as np

from .. import _kernels
from ..images.frame import Frame
from ..images.region import Pose, Region, convex_outline, corners
from ..runtime.contract import CROP_SHAPE
from .crop import PATCH_GRID, REFERENCE_DPI, RIDGES_PER_INCH, Crop, steadied_step

_LARGEST_PRINT = 1100  # pixels; with no dpi given, larger images are halved before the search
_LEAST_PRINT_BLOCKS = 24
_FAINT_DEVIATION, _MOST_GAIN = 24, 3
_FEWEST_RIDGES = 20  # across a print that is finer than 500 dpi
_WORTH_TURNING = 1.03  # times as much of a print in the crop


def crop_print(frame: Frame, dpi: float | None, panel: np.ndarray | None = None) -> Crop | None:
    """The contact print in a frame, or None if nothing there has a ridge's contrast and flow."""
    shown = corners(*frame.size) if panel is None else panel
    side = float((shown[2] - shown[0]).max()) + 1
    coarsest_step = 1.4 * dpi / REFERENCE_DPI if dpi else 2 * side / _LARGEST_PRINT
    region = frame.gray_around(shown, 0, coarsest_step)
    blocks = _print_blocks(region.pixels)
    if blocks is None:
        return None
    if _is_inverted(region.pixels, blocks):
        region = replace(region, pixels=cv2.bitwise_not(region.pixels))
    block_grid = Region(blocks, region.corner, region.step * _kernels.BLOCK)
    polygon = np.minimum(block_grid.to_frame(convex_outline(blocks)[0]), shown[2])
    moments = cv2.moments(blocks, binaryImage=True)
    middle = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    spread = np.sqrt(np.array([moments["mu20"], moments["mu02"]]) / moments["m00"])

    patches = block_grid.to_frame(middle + 0.9 * spread * PATCH_GRID)
    if dpi:
        expected = dpi / RIDGES_PER_INCH
        period = _kernels.measure_period(region, patches, expected / 1.8, expected * 1.6)
    else:
        expected = REFERENCE_DPI / RIDGES_PER_INCH
        extent = block_grid.step * moments["m00"] ** 0.5
        coarsest = min(max(extent / _FEWEST_RIDGES, 1.4 * expected), 21 * region.step)
        period = _kernels.measure_period(region, patches, 4 * region.step, coarsest)
        # Scanners come at 250, 500, 1000 or 2000 dpi.
        expected *= 2 ** round(math.log2((period or expected) / expected) * 0.85)
    x, y = block_grid.to_frame(middle).tolist()
    pose = Pose((x, y), (0, -1), steadied_step(period, expected), CROP_SHAPE)
    # The network sees all of the image, so that it judges faint ridges outside the outline too.
    return Crop(region.reduced(1.1 * pose.step), pose, polygon, shown, period)


def turned_to_fit(crop: Crop) -> Crop:
    """A print that lies aslant or sideways would otherwise lose its ends, and score lower."""
    outline = crop.polygon.astype(np.float32)

    def held(pose: Pose) -> float:
        window = pose.to_frame(corners(*CROP_SHAPE[::-1])).astype(np.float32)
        return cv2.intersectConvexConvex(outline, window)[0]

    shape = cv2.moments(outline)
    angle = 0.5 * math.atan2(2 * shape["mu11"], shape["mu20"] - shape["mu02"]) % math.pi
    along = replace(crop.pose, up=(-math.cos(angle), -math.sin(angle)))
    return replace(crop, pose=along) if held(along) > _WORTH_TURNING * held(crop.pose) else crop


def _is_inverted(gray: np.ndarray, blocks: np.ndarray) -> bool:
    """White ridges on black: what lies around the print is dark, and darker than the print."""
    levels = cv2.resize(gray, blocks.shape[::-1], interpolation=cv2.INTER_NEAREST)
    around = levels[blocks == 0]
    if len(around) < 0.1 * levels.size:
        return False
    return bool(around.mean() < min(0.5 * levels[blocks > 0].mean(), 60))


def _print_blocks(gray: np.ndarray) -> np.ndarray | None:
    """The largest patch of blocks that hold ridges, without ruled lines and specks."""
    # The block map ignores faint ridges, as Mindtct does, but the networks can read them.
    mean, deviation = (value.item() for value in cv2.meanStdDev(gray))
    if deviation < _FAINT_DEVIATION:
        gain = _FAINT_DEVIATION / max(deviation, _FAINT_DEVIATION / _MOST_GAIN)
        gray = cv2.addWeighted(gray, gain, gray, 0, 128 - gain * mean)
    ridged: np.ndarray = (_kernels.block_quality(gray) > 0).view(np.uint8)
    ridged = cv2.morphologyEx(ridged, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    count, labels, stats, _ = cv2.connectedComponentsWithStats(ridged)
    areas = stats[1:, cv2.CC_STAT_AREA]
    if count == 1 or areas.max() < _LEAST_PRINT_BLOCKS:
        return None
    return (labels == 1 + areas.argmax()).view(np.uint8)
