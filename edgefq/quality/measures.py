"""Light, focus and framing: what tells why a capture is poor, once the network has said it is."""

import math

import numpy as np

from .. import _kernels
from ..fingers.crop import Crop, Tip
from ..images.frame import Frame
from ..images.region import Pose
from ..results import Measures
from .blocks import BlockMap

_OVEREXPOSED = 235  # in the brightest channel; cameras compress highlights well before 255
_RAYS = np.linspace(-1.9, 1.9, 15)  # radians from the pointing direction, which misses the crease
_EDGE_STEP = 0.005  # finger widths between the samples of a profile across the outline
_EDGE_SAMPLES = np.arange(-32, 33, dtype=np.float32) * _EDGE_STEP


def measure(frame: Frame, crop: Crop) -> Measures:
    return _measure_tip(frame, crop.tip, crop) if crop.tip else _measure_print(crop)


def _measure_tip(frame: Frame, tip: Tip, crop: Crop) -> Measures:
    pose = Pose(tip.centre, tip.up, tip.width / 24, (40, 24))
    rgb = frame.rgb_view(pose)
    brightest = np.maximum(np.maximum(rgb[..., 0], rgb[..., 1]), rgb[..., 2])
    brightest = brightest[pose.fill(tip.polygon).view(bool)]
    count = max(len(brightest), 1)

    edge, outward = _outline_points(tip)
    margin = 0.03 * tip.width
    at_border = ((edge < margin) | (edge > np.array(frame.size) - 1 - margin)).any(1)
    return Measures(
        width=tip.width,
        ridge_period=crop.ridge_period,
        brightness=int(brightest.sum()) / count / 255,
        # Skin has far less contrast than ink, so its blocks are graded after normalisation.
        local_quality_ratio=_local_quality_ratio(crop.planes[..., 0], crop),
        glare=int((brightest >= _OVEREXPOSED).sum()) / count,
        edge_blur=_edge_blur(frame, edge[~at_border], outward[~at_border], tip.width),
        cut_off=float(at_border.mean()),
    )


def _measure_print(crop: Crop) -> Measures:
    levels = crop.gray[::3, ::3][crop.mask[::3, ::3].view(bool)]
    paper, mean = int(crop.gray[::3, ::3].max()), float(levels.mean())
    darkest = min(int(levels.min()), paper // 2)
    return Measures(
        width=float(np.ptp(crop.polygon[:, 0])),
        ridge_period=crop.ridge_period,
        brightness=mean / 255,
        local_quality_ratio=_local_quality_ratio(crop.gray, crop),
        ink=(paper - mean) / max(paper - darkest, 1),
    )


def _local_quality_ratio(gray: np.ndarray, crop: Crop) -> float:
    return BlockMap(_kernels.block_quality(gray)[crop.cells]).ratio


def _outline_points(tip: Tip) -> tuple[np.ndarray, np.ndarray]:
    """Where rays from the centre cross the outline, and the outline's normal there."""
    angles = math.atan2(tip.up[1], tip.up[0]) + _RAYS
    rays = np.stack([np.cos(angles), np.sin(angles)], 1)
    corners = tip.polygon - tip.centre
    sides = np.concatenate([corners[1:], corners[:1]]) - corners
    normals = sides[:, ::-1] * (1, -1) / (np.hypot(*sides.T)[:, None] + 1e-9)
    distances = (normals * corners).sum(1)
    closeness = rays @ normals.T / np.where(np.abs(distances) < 1e-6, 1e-6, distances)
    nearest = closeness.argmax(1)
    return tip.centre + rays / np.maximum(closeness.max(1), 1e-9)[:, None], normals[nearest]


def _edge_blur(frame: Frame, edge: np.ndarray, normals: np.ndarray, width: float) -> float | None:
    """A step's height over its steepest slope. None where the outline is out of view."""
    if len(edge) < 3:
        return None
    points = edge[:, None] + normals[:, None] * (width * _EDGE_SAMPLES[:, None])
    levels = frame.gray_at(points, width * _EDGE_STEP).astype(np.float32)
    slopes = np.abs(levels[:, 2:] - levels[:, :-2]).max(1) / (2 * _EDGE_STEP)
    heights = levels.max(1) - levels.min(1)
    clearest = np.argsort(heights)[len(heights) // 3 :]
    widths = np.sort(heights[clearest] / (slopes[clearest] + 1e-6))
    return float(widths[len(widths) // 2])
