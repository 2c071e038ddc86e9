"""Clean ridges from a photo or a contact print."""

import math
from dataclasses import replace

import cv2
import numpy as np

from .contract import CROP_SHAPE
from .crop import PRINT_ZOOM, Crop
from .frame import Color, ImageLike
from .pipeline import KindHint
from .region import Pose
from .ridges import RidgePipeline, Ridges

_OVERLAP = 32  # pixels that neighbouring tiles share
_MOST_TILES = 4  # each way
_MARGIN = 8  # around the finger's outline
_CONTRAST = 0.6
_FADE = (0.15, 0.6)  # the reliability at which ridges vanish, and reach full strength
_RAMPS = [
    np.minimum(np.arange(1, n + 1), np.arange(n, 0, -1)).clip(0, _OVERLAP) for n in CROP_SHAPE
]
_TILE_WEIGHTS = np.outer(*_RAMPS).astype(np.float32) ** 2


class Enhancer(RidgePipeline):
    """Threads may share one."""

    def enhance(
        self,
        image: ImageLike,
        *,
        color: Color | None = None,
        kind: KindHint = "auto",
        dpi: float | None = None,
    ) -> np.ndarray:
        """Dark ridges on white, as uint8. Raises `NoFingerError` if there are none to enhance.

        A contact print keeps its size and place. A photo gives its clearest fingertip as a scanner
        would: upright, mirrored, and at about 500 dpi.
        """
        ridges = self._clearest_finger(image, color, kind, dpi)
        canvas, pose = self._whole_finger(ridges)
        if ridges.mirrored:
            canvas = cv2.resize(
                canvas[:, ::-1], None, None, PRINT_ZOOM, PRINT_ZOOM, cv2.INTER_CUBIC
            )
        else:
            size = (ridges.crop.shown.max(0) + 1).astype(int).tolist()
            canvas = cv2.warpAffine(
                canvas, pose.matrix(), size, None, cv2.INTER_CUBIC, borderValue=255
            )
        return canvas

    def _whole_finger(self, ridges: Ridges) -> tuple[np.ndarray, Pose]:
        """A finger may be larger than the network's crop, so it is enhanced in tiles."""
        pose, tiles, starts = _tiling(ridges.crop)
        total, weights = np.zeros((2, *pose.shape), np.float32)
        for tile, (x, y) in zip(self._read(tiles, ridges.mirrored), starts, strict=True):
            place = np.s_[y : y + CROP_SHAPE[0], x : x + CROP_SHAPE[1]]
            total[place] += _ink(tile) * _TILE_WEIGHTS
            weights[place] += _TILE_WEIGHTS
        return (255.5 - 255 * total / weights).astype(np.uint8), pose


def _ink(tile: Ridges) -> np.ndarray:
    """Ridges fade where they are unreliable: a hard end would read as a minutia."""
    low, high = _FADE
    reliability = cv2.resize(tile.outputs["reliability"], CROP_SHAPE[::-1])
    ink = (0.5 + _CONTRAST * tile.outputs["enhanced"]).clip(0, 1)
    ink *= ((reliability - low) / (high - low)).clip(0, 1)
    return ink[:, ::-1] if tile.mirrored else ink


def _tiling(crop: Crop) -> tuple[Pose, list[Crop], list[tuple[int, int]]]:
    """A view of the whole finger, the crops that cover it, and where each starts in the view."""
    outline = crop.pose.from_frame(crop.polygon)
    low, high, tile = outline.min(0), outline.max(0), np.array(CROP_SHAPE[::-1])
    largest = _MOST_TILES * (tile - _OVERLAP) + _OVERLAP
    size = np.clip(high - low + 2 * _MARGIN, tile, largest).astype(int)

    def centred(pose: Pose, point: np.ndarray, shape: tuple[int, int]) -> Pose:
        x, y = pose.to_frame(point).tolist()
        return replace(pose, centre=(x, y), shape=shape)

    whole = centred(crop.pose, (low + high) / 2, (int(size[1]), int(size[0])))
    xs, ys = (
        np.linspace(0, spare, math.ceil(spare / (side - _OVERLAP)) + 1).astype(int).tolist()
        for spare, side in zip(size - tile, tile, strict=True)
    )
    starts = [(x, y) for x in xs for y in ys]
    poses = [centred(whole, start + (tile - 1) / 2, CROP_SHAPE) for start in starts]
    return whole, [replace(crop, pose=pose) for pose in poses], starts
