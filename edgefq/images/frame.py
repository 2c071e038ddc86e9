"""An upright 8-bit image, in the layout it came in. Only what is cut out of it gets converted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np

from .. import _kernels
from .region import Pose, Region, corners

Layout = Literal["gray", "rgb", "bgr", "rgba", "bgra", "nv12", "nv21", "yuyv", "uyvy"]

_TO_GRAY = {
    "rgb": cv2.COLOR_RGB2GRAY,
    "bgr": cv2.COLOR_BGR2GRAY,
    "rgba": cv2.COLOR_RGBA2GRAY,
    "bgra": cv2.COLOR_BGRA2GRAY,
}
_TO_RGB = {
    "gray": cv2.COLOR_GRAY2RGB,
    "bgr": cv2.COLOR_BGR2RGB,
    "rgba": cv2.COLOR_RGBA2RGB,
    "bgra": cv2.COLOR_BGRA2RGB,
}
_CHROMA_CHANNELS = {"nv12": (0, 1), "nv21": (1, 0), "yuyv": (1, 3), "uyvy": (0, 2)}
_LUMA_GAIN, _BLACK = 255 / 219, 16  # BT.601 in video range, as OpenCV reads cameras
_YUV_TO_RGB = np.array(
    [[_LUMA_GAIN, 0, 1.596], [_LUMA_GAIN, -0.391, -0.813], [_LUMA_GAIN, 2.018, 0]]
)
_YUV_TO_RGB = np.column_stack([_YUV_TO_RGB, -_YUV_TO_RGB @ (_BLACK, 128, 128)])


@dataclass(frozen=True)
class Frame:
    """Coordinates are the input's own pixels, however finely it has been decoded."""

    plane: Region
    size: tuple[int, int]
    layout: Layout = "gray"
    chroma: Region | None = None  # of the YUV layouts
    finer: Callable[[int], Region] | None = None  # decodes a reduced JPEG's grey at a smaller step
    panels: tuple[np.ndarray, ...] = ()  # the corners of each print, where a record held several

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

    def gray_at(self, points: np.ndarray, spacing: float) -> np.ndarray:
        """The levels at a grid of x, y that are about `spacing` apart."""
        plane = self._plane_for(2 * spacing)
        places = plane.from_frame(points).astype(np.float32)
        return self._to_gray(
            cv2.remap(plane.pixels, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        )

    def rgb_view(self, pose: Pose) -> np.ndarray:
        return _kernels.rgb_view(self, pose)

    def rgb_resized(self, size: tuple[int, int], method: int = cv2.INTER_LINEAR) -> np.ndarray:
        return self._to_rgb(lambda region: cv2.resize(region.pixels, size, interpolation=method))

    def part(self, points: np.ndarray, margin: float) -> tuple["Frame", tuple[float, float]]:
        """The frame around some points, and where its top left corner lies in this one."""
        plane = self.plane.around(points, margin)
        (left, top), (height, width) = plane.corner, plane.pixels.shape[:2]
        size = (round(width * plane.step), round(height * plane.step))
        chroma = self.chroma and self.chroma.around(points, margin)
        if chroma:
            chroma = replace(chroma, corner=(chroma.corner[0] - left, chroma.corner[1] - top))
        return Frame(replace(plane, corner=(0, 0)), size, self.layout, chroma), (left, top)

    def _plane_for(self, coarsest_step: float) -> Region:
        if self.finer is None or self.plane.step <= coarsest_step:
            return self.plane
        return self.finer(1 << max(int(coarsest_step).bit_length() - 1, 0))

    def _luma(self, pixels: np.ndarray) -> np.ndarray:
        return pixels if pixels.ndim == 2 else cv2.extractChannel(pixels, self.layout.index("y"))

    def _to_gray(self, pixels: np.ndarray) -> np.ndarray:
        if self.chroma:
            luma = self._luma(pixels)
            return cv2.addWeighted(luma, _LUMA_GAIN, luma, 0, -_BLACK * _LUMA_GAIN)
        return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, _TO_GRAY[self.layout])

    def _to_rgb(self, sample: Callable[[Region], np.ndarray]) -> np.ndarray:
        pixels = sample(self.plane)
        if self.chroma:
            chroma = cv2.split(sample(self.chroma))
            u, v = (chroma[channel] for channel in _CHROMA_CHANNELS[self.layout])
            return cv2.transform(cv2.merge([self._luma(pixels), u, v]), _YUV_TO_RGB)
        return pixels if self.layout == "rgb" else cv2.cvtColor(pixels, _TO_RGB[self.layout])
