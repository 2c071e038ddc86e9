"""What is known about each cell of a crop."""

import math

import cv2
import numpy as np

from edgefq.images.region import Pose, Region
from edgefq.matching.ridges import Ridges
from edgefq.runtime.contract import CELL, RIDGE_PERIOD

_SURE_ENERGY = 0.5  # the mean square of clean ridges
_LEAST_ENERGY = 0.02  # so that nothing correlates with a blank
_BEND_REACH, _CORE_REACH = 2.2, 3.5  # cells


def in_crop(known: Region, pose: Pose) -> np.ndarray:
    """`Region.view` for floats of any number of planes, with zeros beyond the region."""
    matrix = pose.matrix()
    matrix = np.c_[matrix[:, :2] / known.step, known.from_frame(matrix[:, 2])]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(known.pixels, matrix, pose.shape[::-1], flags=flags)


def sureness(ridges: Ridges) -> np.ndarray:
    """From 0 to 1: how surely the enhancer draws the ridges."""
    return np.minimum(cell_means(ridges.outputs["enhanced"] ** 2) / _SURE_ENERGY, 1)


def readable(ridges: Ridges) -> np.ndarray:
    """In proportion to what a matcher gets from each cell."""
    return sureness(ridges) * ridges.outputs["reliability"] ** 2


def clarity(planes: np.ndarray, true_ridges: np.ndarray) -> np.ndarray:
    contrast = (planes[..., 0].astype(np.float32) - 128) / 48
    return agreement(cv2.GaussianBlur(contrast, (5, 5), 0.7), true_ridges)


def agreement(seen: np.ndarray, true: np.ndarray) -> np.ndarray:
    """The correlation in each cell and a margin. Any phase will do, since light shifts ridges."""

    def pooled(values: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(cell_means(values), (3, 3), 0.8)

    shifted = (rise / (2 * math.sin(2 * math.pi / RIDGE_PERIOD)) for rise in _rises(true))
    shared = sum(pooled(seen * each) ** 2 for each in (true, *shifted))
    both = (pooled(seen * seen) + _LEAST_ENERGY) * (pooled(true * true) + _LEAST_ENERGY)
    return np.sqrt(shared / both).clip(max=1)


def near_core(ridges: np.ndarray, zoom: float = 1) -> np.ndarray:
    """For each pixel of a clean print: 1 at its core, or where an arch bends most, fading to 0."""
    rise_x, rise_y = _rises(cv2.resize(ridges, None, None, 1 / zoom, 1 / zoom, cv2.INTER_AREA))
    flow = cell_means(rise_x**2 - rise_y**2) + 1j * cell_means(2 * rise_x * rise_y)
    flow /= abs(flow) + 0.3 * abs(flow).max() + 1e-6
    # Around a core the doubled angle of the flow makes one whole turn, and so does this kernel.
    y, x = np.mgrid[-5:6, -5:6]
    kernel = (x - 1j * y) * np.exp(-(x * x + y * y) / (2 * _BEND_REACH**2))
    shape = np.add(flow.shape, kernel.shape)
    response = np.fft.ifft2(np.fft.fft2(flow, shape) * np.fft.fft2(kernel, shape))
    row, column = np.array(np.unravel_index(abs(response).argmax(), shape)) - 5
    y, x = np.indices(flow.shape, np.float32)
    near = np.exp(-((x - column) ** 2 + (y - row) ** 2) / (2 * _CORE_REACH**2))
    return cv2.resize(near.astype(np.float32), ridges.shape[::-1])


CORE_CELLS = 2 * math.pi * _CORE_REACH**2  # the sum of `near_core` over the cells of a whole print


def _rises(height: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return cv2.Sobel(height, -1, 1, 0, ksize=1), cv2.Sobel(height, -1, 0, 1, ksize=1)


def cell_means(values: np.ndarray) -> np.ndarray:
    size = (values.shape[1] // CELL, values.shape[0] // CELL)
    return cv2.resize(values, size, interpolation=cv2.INTER_AREA)
