"""From the finder's maps to the outline of each fingertip."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from .. import _kernels
from ..images.frame import Frame
from ..images.region import Pose, Region, convex_outline, corners, hull_and_centre, unit
from .crop import Tip
from .thumbnail import thumbnail_scale

_MOST_TIPS = 10
_LEAST_CONFIDENCE = 0.68  # the mean probability along a spine
_LEAST_SPINE_AREA = 0.2  # in squared finger widths; a whole spine has about 0.75
_STRAY_BRIGHTNESS, _NEIGHBOUR = 0.4, 2  # of the brightest tip; finger widths
_VIEW_SHAPE = (80, 48)  # the upright view in which an outline is traced
_VIEW_FINGER = 28  # a finger's width in that view
_VIEW_Y, _VIEW_X = (np.arange(n, dtype=np.float32) - (n - 1) / 2 for n in _VIEW_SHAPE)
_VIEW_CORNER = np.array([_VIEW_X[0], _VIEW_Y[0]])


@dataclass(frozen=True)
class _Spine:
    centre: tuple[float, float]
    up: tuple[float, float]
    width: float
    area: float

    def holds(self, point: tuple[float, float]) -> bool:
        x, y = point[0] - self.centre[0], point[1] - self.centre[1]
        along, aside = x * self.up[0] + y * self.up[1], x * self.up[1] - y * self.up[0]
        return abs(aside) < 0.5 * self.width and abs(along) < 1.8 * self.width


def find_tips(frame: Frame, regions: np.ndarray, poses: np.ndarray) -> list[Tip]:
    """The tips from left to right, as seen with the fingers pointing up."""
    step = 2 / thumbnail_scale(frame.size)
    hand, tip, spine = (Region(np.ascontiguousarray(odds), step=step) for odds in regions)
    spines = _spines(spine, poses)
    tips = _without_strays([x for each in spines if (x := _trace(frame, hand, tip, each, spines))])
    up_x, up_y = sum(tip.up[0] for tip in tips), sum(tip.up[1] for tip in tips)
    return sorted(tips, key=lambda tip: tip.centre[1] * up_x - tip.centre[0] * up_y)


def _without_strays(traced: list[tuple[Tip, float]]) -> list[Tip]:
    """Something that stands alone and is far darker than another tip is furniture, not a finger."""

    def has_neighbour(tip: Tip) -> bool:
        others = (other for other, _ in traced if other is not tip)
        return any(math.dist(tip.centre, x.centre) < _NEIGHBOUR * x.width for x in others)

    least = _STRAY_BRIGHTNESS * max((brightness for _, brightness in traced), default=0)
    return [tip for tip, brightness in traced if brightness >= least or has_neighbour(tip)]


def _spines(odds: Region, poses: np.ndarray) -> list[_Spine]:
    count, labels = cv2.connectedComponents((odds.pixels > 0).view(np.uint8), connectivity=4)
    rows, columns = np.nonzero(labels)
    label, weight = labels[rows, columns], 1 / (1 + np.exp(-odds.pixels[rows, columns]))
    values = np.stack([columns, rows, *poses[:, rows // 2, columns // 2]])
    candidates = []
    for each in range(1, count):
        own = weight * (label == each)
        mass = float(own.sum())
        x, y, up_x, up_y, log_width = (values @ own / mass).tolist()
        width = math.exp(log_width) / 2  # in the map's pixels
        confidence = mass / np.count_nonzero(own)
        if confidence > _LEAST_CONFIDENCE and mass > _LEAST_SPINE_AREA * width**2:
            x, y = odds.to_frame(np.array([x, y])).tolist()
            candidates.append(_Spine((x, y), unit(up_x, up_y), width * odds.step, mass))

    spines: list[_Spine] = []
    for candidate in sorted(candidates, key=lambda spine: -spine.area):
        if not any(spine.holds(candidate.centre) for spine in spines):
            spines.append(candidate)
    return spines[:_MOST_TIPS]


def _trace(
    frame: Frame, hand: Region, tip: Region, spine: _Spine, all_spines: list[_Spine]
) -> tuple[Tip, float] | None:
    """Also the tip's brightness."""
    pose = Pose(spine.centre, spine.up, spine.width / _VIEW_FINGER, _VIEW_SHAPE)
    hand_odds, tip_odds = hand.view(pose), tip.view(pose)
    rgb = frame.rgb_view(pose)
    skin = _kernels.skin_log_odds(rgb, hand_odds) > 0
    # Colour finds the sides, where both maps fade; the crease is where the tip fades alone.
    mask = skin & (tip_odds > np.minimum(hand_odds - 1, 0))
    mask &= np.abs(_VIEW_X) < 0.75 * _VIEW_FINGER
    for other in all_spines:
        if other is not spine and math.dist(other.centre, spine.centre) < 2.5 * spine.width:
            mask &= _nearer_to_own_axis(pose, spine, other)
    opened = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    if not opened.any():
        return None

    polygon = pose.to_frame(convex_outline(opened)[0]).astype(np.float32)
    area, visible = cv2.intersectConvexConvex(polygon, corners(*frame.size))
    if area < _LEAST_SPINE_AREA * spine.width**2:
        return None
    polygon, centre = hull_and_centre(visible)
    traced = Tip(polygon, (float(centre[0]), float(centre[1])), spine.up, spine.width)
    return traced, sum(cv2.mean(rgb, opened))


def _nearer_to_own_axis(pose: Pose, own: _Spine, other: _Spine) -> np.ndarray:
    """Divides the view between two fingers that may touch."""
    x, y = (pose.from_frame(np.array(other.centre)) + _VIEW_CORNER).tolist()
    sine = own.up[0] * other.up[1] - own.up[1] * other.up[0]
    other_axis = x + sine * (y - _VIEW_Y[:, None])
    return np.abs(_VIEW_X) / own.width < np.abs(_VIEW_X - other_axis) / other.width
