"""A whole finger, which may be larger than a crop: its tiles, and a photo's flattened print."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..images.region import Pose
from ..runtime.contract import CROP_SHAPE
from .crop import PRINT_ZOOM, Crop

OVERLAP = 32  # pixels that neighbouring tiles share
_TILE = np.array(CROP_SHAPE[::-1])
_MOST_TILES = 4  # each way
_MARGIN = 8  # around the finger's outline
_RADIUS, _MOST_UNROLLED = 0.55, 1.2  # in finger widths, and radians to each side
_PHOTO_ZOOM = 0.84 * PRINT_ZOOM  # a photo's ridges measure finer than they are, being foreshortened


def whole_view(crop: Crop, most_shrinking: float = 1) -> Pose:
    """At the crop's scale, unless shrinking by no more than that fits it into one tile."""
    outline = crop.pose.from_frame(crop.polygon)
    low, high = outline.min(0), outline.max(0)
    size = np.clip(high - low + 2 * _MARGIN, _TILE, _MOST_TILES * (_TILE - OVERLAP) + OVERLAP)
    width, height = size.astype(int).tolist()
    view = _centred(crop.pose, (low + high) / 2, (height, width))
    if (shrinking := float((size / _TILE).max())) <= most_shrinking:
        return replace(view, step=view.step * shrinking, shape=CROP_SHAPE)
    return view


def tiles(crop: Crop, view: Pose) -> tuple[list[Crop], list[tuple[int, int]]]:
    """The crops that cover the view, and where each starts in it."""
    xs, ys = (
        np.linspace(0, spare, math.ceil(spare / (side - OVERLAP)) + 1).astype(int).tolist()
        for spare, side in zip(view.shape[::-1] - _TILE, _TILE, strict=True)
    )
    starts = [(x, y) for x in xs for y in ys]
    poses = [_centred(view, start + (_TILE - 1) / 2, CROP_SHAPE) for start in starts]
    return [replace(crop, pose=pose) for pose in poses], starts


def _centred(pose: Pose, point: np.ndarray, shape: tuple[int, int]) -> Pose:
    x, y = pose.to_frame(point).tolist()
    return replace(pose, centre=(x, y), shape=shape)


@dataclass(frozen=True)
class Unrolling:
    """From a photo's whole view to a print at about 500 dpi.

    It flattens a cylinder, whose sides a camera sees foreshortened.
    """

    view: Pose
    radius: float
    mirrored: bool

    @classmethod
    def of(cls, crop: Crop) -> "Unrolling":
        view = whole_view(crop)
        width = float(np.ptp(view.from_frame(crop.polygon)[:, 0]))
        return cls(view, _RADIUS * width, crop.mirrored)

    @property
    def size(self) -> tuple[int, int]:
        """The print's width and height."""
        sides = 2 * _MOST_UNROLLED * self.radius, self.view.shape[0]
        return math.ceil(sides[0] * _PHOTO_ZOOM), math.ceil(sides[1] * _PHOTO_ZOOM)

    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """The x and y in the view of each pixel of the print."""
        columns, rows = (np.arange(side) / _PHOTO_ZOOM for side in self.size)
        across = self._middle + self.radius * np.sin(columns / self.radius - _MOST_UNROLLED)
        x, y = np.meshgrid(self._as_printed(across), rows)
        return x.astype(np.float32), y.astype(np.float32)

    def to_print(self, points: np.ndarray) -> np.ndarray:
        """Where points of the view lie in the print; outside it, if they are past its sides."""
        sines = (self._as_printed(points[:, 0]) - self._middle) / self.radius
        across = self.radius * (np.arcsin(sines.clip(-1, 1)) + _MOST_UNROLLED)
        return _PHOTO_ZOOM * np.stack([across, points[:, 1]], 1)

    @property
    def _middle(self) -> float:
        return self.view.shape[1] / 2

    def _as_printed(self, x: np.ndarray) -> np.ndarray:
        return self.view.shape[1] - 1 - x if self.mirrored else x
