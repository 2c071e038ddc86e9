"""Cutting, reducing and turning parts of a frame. Coordinates put pixel centres on integers."""

import math
from dataclasses import dataclass

import cv2
import numpy as np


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
        mask = np.zeros(self.shape, np.uint8)
        sixteenths = np.rint(self.from_frame(polygon) * 16).astype(np.int32)
        return cv2.fillConvexPoly(mask, sixteenths, 1, shift=4)


@dataclass(frozen=True)
class Region:
    """Pixels that cover part of a frame, perhaps at a lower resolution."""

    pixels: np.ndarray
    corner: tuple[float, float] = (0, 0)  # the frame's pixel in the top left corner
    step: float = 1  # frame pixels per pixel of the region

    def around(self, points: np.ndarray, margin: float = 0) -> "Region":
        """The part that holds some points of the frame; never empty."""
        local, last = self.from_frame(points), np.array(self.pixels.shape[1::-1]) - 1
        margin /= self.step
        left, top = np.minimum(np.maximum(local.min(0) - margin, 0), last).astype(int).tolist()
        right, bottom = np.maximum(np.ceil(local.max(0) + margin + 1), 1).astype(int).tolist()
        corner = (self.corner[0] + left * self.step, self.corner[1] + top * self.step)
        return Region(self.pixels[top:bottom, left:right], corner, self.step)

    def reduced(self, coarsest_step: float) -> "Region":
        """Halved as often as `coarsest_step` allows, which is far faster than other ratios."""
        pixels, step = self.pixels, self.step
        while 2 * step <= coarsest_step and min(pixels.shape[:2]) >= 2:
            height, width = pixels.shape[0] // 2, pixels.shape[1] // 2
            even = pixels[: 2 * height, : 2 * width]
            pixels, step = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA), 2 * step
        return Region(pixels, self.corner, step)

    def from_frame(self, points: np.ndarray) -> np.ndarray:
        return (points - self.corner + 0.5) / self.step - 0.5

    def to_frame(self, points: np.ndarray) -> np.ndarray:
        return (points + 0.5) * self.step - 0.5 + self.corner

    def view(self, pose: Pose) -> np.ndarray:
        """The region's edges repeat where the view reaches past them."""
        matrix = pose.matrix()
        matrix[:, 2] = self.from_frame(matrix[:, 2])
        matrix[:, :2] /= self.step
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        size = pose.shape[::-1]
        return cv2.warpAffine(self.pixels, matrix, size, None, flags, cv2.BORDER_REPLICATE)


def corners(width: int, height: int) -> np.ndarray:
    return np.array([[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]], np.float32)


def convex_outline(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The convex hull of the largest shape in a mask that is not empty, and that shape's centre."""
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return hull_and_centre(max(contours, key=cv2.contourArea))


def hull_and_centre(outline: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    hull = cv2.convexHull(outline)
    moments, points = cv2.moments(hull), hull.reshape(-1, 2).astype(float)
    if not moments["m00"]:
        return points, points.mean(0)
    return points, np.array([moments["m10"], moments["m01"]]) / moments["m00"]


def unit(x: float, y: float) -> tuple[float, float]:
    angle = math.atan2(y, x)
    return math.cos(angle), math.sin(angle)
