"""Cutting, reducing and turning parts of a frame. Coordinates put pixel centres on integers."""

from dataclasses import dataclass

import numpy as np

from .. import _kernels


@dataclass(frozen=True)
class Pose:
    """An upright view of part of a frame."""

    centre: tuple[float, float]
    up: tuple[float, float]  # the unit direction in the frame that points up in the view
    step: float  # frame pixels per view pixel
    shape: tuple[int, int]

    def matrix(self) -> np.ndarray:
        """The 2 x 3 map from the view's pixels to the frame's."""
        up_x, up_y = self.up[0] * self.step, self.up[1] * self.step
        x, y = (self.shape[1] - 1) / 2, (self.shape[0] - 1) / 2
        return np.array(
            [
                [-up_y, -up_x, self.centre[0] + up_y * x + up_x * y],
                [up_x, -up_y, self.centre[1] - up_x * x + up_y * y],
            ]
        )

    def to_frame(self, points: np.ndarray) -> np.ndarray:
        matrix = self.matrix()
        return points @ matrix[:, :2].T + matrix[:, 2]

    def from_frame(self, points: np.ndarray) -> np.ndarray:
        matrix = self.matrix()
        return (points - matrix[:, 2]) @ matrix[:, :2] / self.step**2

    def fill(self, polygon: np.ndarray) -> np.ndarray:
        """The view's mask, 0 or 1, of a convex polygon in the frame."""
        return _kernels.fill(self, polygon)


@dataclass(frozen=True)
class Region:
    """Pixels that cover part of a frame, perhaps at a lower resolution."""

    pixels: np.ndarray
    corner: tuple[float, float] = (0, 0)  # the frame's pixel in the top left corner
    step: float = 1  # frame pixels per pixel of the region

    def around(self, points: np.ndarray, margin: float = 0) -> "Region":
        """The part that holds some points of the frame; never empty."""
        left, top, right, bottom = _kernels.box_around(self, points, margin)
        corner = (self.corner[0] + left * self.step, self.corner[1] + top * self.step)
        return Region(self.pixels[top:bottom, left:right], corner, self.step)

    def reduced(self, coarsest_step: float) -> "Region":
        """Halved as often as `coarsest_step` allows, which is far faster than other ratios."""
        return Region(*_kernels.reduced(self, coarsest_step))

    def from_frame(self, points: np.ndarray) -> np.ndarray:
        return (points - self.corner + 0.5) / self.step - 0.5

    def to_frame(self, points: np.ndarray) -> np.ndarray:
        return (points + 0.5) * self.step - 0.5 + self.corner

    def view(self, pose: Pose) -> np.ndarray:
        """Of bytes or floats in one channel. The edges repeat where the view reaches past them."""
        view = _kernels.view if self.pixels.dtype == np.uint8 else _kernels.view_floats
        return view(self, pose)


def corners(width: int, height: int) -> np.ndarray:
    return np.array([[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]], np.float32)


def convex_outline(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The convex hull of the largest shape in a mask that is not empty, and that shape's centre."""
    outline, centre = _kernels.outlines_and_centres((mask != 0).view(np.uint8))[0]
    return outline, np.array(centre)
