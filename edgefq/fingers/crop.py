"""A finger, upright and at the standard ridge period: what the ridge network is shown."""

import math
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from .. import _kernels
from ..images.frame import Frame
from ..images.region import Pose, Region, convex_outline, corners
from ..runtime.contract import CELL, CROP_SHAPE, RIDGE_PERIOD
from .hints import Kind
from .names import FingerName
from .ridge_period import ridge_period

# A fingertip is about 18 mm wide and its ridges 0.45 mm apart.
RIDGES_ACROSS_A_FINGER = 40
RIDGES_PER_INCH = 57
REFERENCE_DPI = 500
PRINT_ZOOM = REFERENCE_DPI / RIDGES_PER_INCH / RIDGE_PERIOD  # enlarges a crop to 500 dpi
_LARGEST_PRINT = 1100  # pixels; with no dpi given, larger images are halved before the search
_LEAST_PRINT_BLOCKS = 24
_FAINT_DEVIATION, _MOST_GAIN = 24, 3
_COARSEST_SURE = 9  # pixels; a patch holds too few coarser ridges for their peak to stand out
_FEWEST_RIDGES = 20  # across a print that is finer than 500 dpi
_SMOOTHING = 0.8
_WORTH_TURNING = 1.03  # times as much of a print in the crop
_END_TO_CENTRE = 0.6 * CROP_SHAPE[0]
_PATCH_GRID = np.array([(x, y) for x in (-0.9, 0, 0.9) for y in (-1.5, -0.75, 0, 0.75, 1.5)])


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

    region: Region  # grey pixels around the finger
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
        if self.region.pixels.base is not None:  # it may be a buffer that a camera will reuse
            self.region = replace(self.region, pixels=self.region.pixels.copy())
        self.gray, self.mask = self.region.view(self.pose), self.pose.fill(self.polygon)
        self.planes = _kernels.ridge_planes(self.gray, self.pose.fill(self.shown))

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

    patches = Pose(tip.centre, tip.up, 0.2 * tip.width, (1, 1)).to_frame(_PATCH_GRID)
    period = _measure_period(region, patches, expected / 1.6, expected * 1.4)
    step = _steadied_step(period, expected)
    # A long tip does not fit. Its core is nearer the end than the crease, so the crop moves there.
    excess = max(float(((tip.polygon - tip.centre) @ tip.up).max()) - _END_TO_CENTRE * step, 0)
    centre = (tip.centre[0] + excess * tip.up[0], tip.centre[1] + excess * tip.up[1])
    pose = Pose(centre, tip.up, step, CROP_SHAPE)
    if (shrinking := step / region.step) > 1.1:  # or pores and glints would alias into false ridges
        sigma = _SMOOTHING * math.sqrt(shrinking**2 - 1)
        region = replace(region, pixels=cv2.GaussianBlur(region.pixels, (5, 5), sigma))
    return Crop(region, pose, tip.polygon, tip.polygon, period, tip)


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

    patches = block_grid.to_frame(middle + 0.9 * spread * _PATCH_GRID)
    if dpi:
        expected = dpi / RIDGES_PER_INCH
        period = _measure_period(region, patches, expected / 1.8, expected * 1.6)
    else:
        expected = REFERENCE_DPI / RIDGES_PER_INCH
        extent = block_grid.step * moments["m00"] ** 0.5
        coarsest = min(max(extent / _FEWEST_RIDGES, 1.4 * expected), 21 * region.step)
        period = _measure_period(region, patches, 4 * region.step, coarsest)
        # Scanners come at 250, 500, 1000 or 2000 dpi.
        expected *= 2 ** round(math.log2((period or expected) / expected) * 0.85)
    x, y = block_grid.to_frame(middle).tolist()
    pose = Pose((x, y), (0, -1), _steadied_step(period, expected), CROP_SHAPE)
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


def _steadied_step(measured: float | None, expected: float) -> float:
    """Each capture of a finger measures another period, so the width or dpi steadies it."""
    return math.sqrt((measured or expected) * expected) / RIDGE_PERIOD


def _measure_period(region: Region, patches: np.ndarray, low: float, high: float) -> float | None:
    step = region.step
    period = ridge_period(region.pixels, region.from_frame(patches), low / step, high / step)
    period, sure = period and period * step, _COARSEST_SURE * step
    if high > 1.5 * sure and (period is None or period > 1.2 * sure):
        halved = region.reduced(2 * step)
        if halved.step > step:
            return _measure_period(halved, patches, max(low, sure), high) or period
    return period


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
