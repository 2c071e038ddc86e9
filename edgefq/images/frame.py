"""An upright 8-bit image, in the layout it came in. Only what is cut out of it gets converted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import cv2
import numpy as np

from .. import _kernels
from .record_image import RecordImage
from .region import Pose, Region, corners

Layout = Literal["gray", "rgb", "bgr", "rgba", "bgra", "nv12", "nv21", "yuyv", "uyvy"]

_TO_RGB = {
    "gray": cv2.COLOR_GRAY2RGB,
    "bgr": cv2.COLOR_BGR2RGB,
    "rgba": cv2.COLOR_RGBA2RGB,
    "bgra": cv2.COLOR_BGRA2RGB,
}


class Panel(NamedTuple):
    """Where one of a record's images lies in the frame."""

    image: RecordImage
    left: int
    top: int

    @property
    def corners(self) -> np.ndarray:
        height, width = self.image.pixels.shape
        return corners(width, height) + np.array([self.left, self.top], np.float32)


@dataclass(frozen=True)
class Frame:
    """Coordinates are the input's own pixels, however finely it has been decoded."""

    plane: Region
    size: tuple[int, int]
    layout: Layout = "gray"
    chroma: Region | None = None  # of the YUV layouts
    finer: Callable[[int], Region] | None = None  # decodes a reduced JPEG's grey at a smaller step
    panels: tuple[Panel, ...] = ()  # only of a record

    @staticmethod
    def of(pixels: np.ndarray, layout: Layout = "gray") -> "Frame":
        return Frame(Region(pixels), (pixels.shape[1], pixels.shape[0]), layout)

    def gray(self) -> np.ndarray:
        return self.gray_around(corners(*self.size), 0, 1).pixels

    def rgb(self) -> np.ndarray:
        return self.rgb_resized(self.size)

    def gray_around(self, points: np.ndarray, margin: float, coarsest_step: float) -> Region:
        """A copy, halved as often as `coarsest_step` allows."""
        return Region(*_kernels.gray_around(self, points, margin, coarsest_step))

    def rgb_resized(self, size: tuple[int, int], method: int = cv2.INTER_LINEAR) -> np.ndarray:
        pixels = cv2.resize(self.plane.pixels, size, interpolation=method)
        if not self.chroma:
            return pixels if self.layout == "rgb" else cv2.cvtColor(pixels, _TO_RGB[self.layout])
        chroma = Region(cv2.resize(self.chroma.pixels, size, interpolation=method))
        width, height = size
        whole = Pose(((width - 1) / 2, (height - 1) / 2), (0, -1), 1, (height, width))
        return _kernels.rgb_view(Frame(Region(pixels), size, self.layout, chroma), whole)

    def part(self, points: np.ndarray, margin: float) -> tuple["Frame", tuple[float, float]]:
        """The frame around some points, and where its top left corner lies in this one."""
        plane = self.plane.around(points, margin)
        (left, top), (height, width) = plane.corner, plane.pixels.shape[:2]
        size = (round(width * plane.step), round(height * plane.step))
        chroma = self.chroma and self.chroma.around(points, margin)
        if chroma:
            chroma = replace(chroma, corner=(chroma.corner[0] - left, chroma.corner[1] - top))
        return Frame(replace(plane, corner=(0, 0)), size, self.layout, chroma), (left, top)
