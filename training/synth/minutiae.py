"""The true minutiae of a clean ridge pattern: the ends of its ridges and of its valleys.

A valley ends in a bifurcation. Each minutia points along the flow, into the line that ends.
"""

from functools import cache

import cv2
import numpy as np

from edgefq.runtime.contract import RIDGE_PERIOD

_ZOOM = 2  # skeletons are drawn finer than the pattern
_PERIOD = _ZOOM * RIDGE_PERIOD
_FARTHEST_TIP = 2.0  # periods from a fork to the end of the line that it encloses
_FLOW_REACH = 1.1 * RIDGE_PERIOD
_NEIGHBOUR_BITS = np.array([[128, 1, 2], [64, 0, 4], [32, 16, 8]], np.float32)  # clockwise


def true_minutiae(pattern: np.ndarray) -> np.ndarray:
    """Rows of x, y, the unit direction's x and y, and 1 for a bifurcation or 0 for an ending.

    `pattern` is positive on ridges and negative in valleys, at about the standard period.
    """
    fine = cv2.resize(pattern, None, fx=_ZOOM, fy=_ZOOM, interpolation=cv2.INTER_CUBIC)
    lines = [fine > 0, fine <= 0]
    forks, tips = zip(*(_forks_and_tips(_skeleton(each)) for each in lines), strict=True)
    flow, rows = doubled_flow(pattern), []
    for kind in (0, 1):
        around, inside = _paired(forks[1 - kind], tips[kind])
        ways = inside[:, None] + (around - inside)[:, None] * np.linspace(0, 1, 24)
        ends = ways[np.arange(len(ways)), _at(lines[kind], ways).argmin(1)]
        ends = (ends + 0.5 + 0.5j) / _ZOOM - 0.5 - 0.5j
        along = np.exp(0.5j * np.angle(_at(flow, ends)))
        along = np.where((along * (inside - around).conj()).real < 0, -along, along)
        rows.append(np.c_[ends.real, ends.imag, along.real, along.imag, np.full(len(ends), kind)])
    return np.concatenate(rows).astype(np.float32)


def doubled_flow(pattern: np.ndarray) -> np.ndarray:
    """Complex numbers at twice the ridges' angle, which has no sign."""
    dx, dy = (cv2.Scharr(pattern, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    parts = (dy * dy - dx * dx, -2 * dx * dy)
    cos, sin = (cv2.GaussianBlur(part, (0, 0), _FLOW_REACH) for part in parts)
    return cos + 1j * sin


def _at(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    y, x = np.rint([points.imag, points.real]).astype(int)
    return plane[y.clip(0, len(plane) - 1), x.clip(0, plane.shape[1] - 1)]


def _paired(forks: np.ndarray, tips: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each fork with the tip inside it. One without is a burr of the skeleton."""
    if not len(forks) or not len(tips):
        return forks[:0], tips[:0]
    gaps = abs(forks[:, None] - tips)
    nearest = gaps.argmin(1)
    mutual = gaps.argmin(0)[nearest] == np.arange(len(forks))
    kept = mutual & (gaps.min(1) < _FARTHEST_TIP * _PERIOD)
    return forks[kept], tips[nearest[kept]]


def _forks_and_tips(skeleton: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As complex numbers."""
    around = cv2.boxFilter(skeleton, -1, (3, 3), normalize=False, borderType=cv2.BORDER_REPLICATE)
    neighbours = (around - 1) * skeleton
    forks = cv2.connectedComponentsWithStats((neighbours > 2).view(np.uint8))[3][1:]
    y, x = np.nonzero(neighbours == 1)
    return forks[:, 0] + 1j * forks[:, 1], x + 1j * y


def _skeleton(lines: np.ndarray) -> np.ndarray:
    """Guo and Hall's thinning, for as many rounds as a line can be thick."""
    skeleton = lines.astype(np.uint8)
    for step in range(round(_PERIOD)):
        stays = cv2.LUT(cv2.filter2D(skeleton, -1, _NEIGHBOUR_BITS), _survivors(step % 2))
        skeleton &= stays.view(np.uint8)
    return skeleton


@cache
def _survivors(side: int) -> np.ndarray:
    """Whether a pixel stays, for each arrangement of its eight neighbours."""
    ring = np.roll((np.arange(256) >> np.arange(8)[:, None]) & 1, 4 * side, 0)
    sides, corners, next_sides = ring[::2], ring[1::2], np.roll(ring[::2], -1, 0)
    pieces = ((1 - sides) & (corners | next_sides)).sum(0)
    bulk = np.minimum((sides | corners).sum(0), (corners | next_sides).sum(0))
    sheltered = (ring[4] | ring[5] | (1 - ring[7])) & ring[6]
    return ((pieces != 1) | (bulk < 2) | (bulk > 3) | (sheltered == 1)).astype(np.uint8)
