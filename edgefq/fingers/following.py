"""Spares the finder most frames of a video in which a hand is held still."""

from dataclasses import dataclass

import numpy as np

from .. import _kernels
from .crop import Tip
from .thumbnail import thumbnail_scale

_MOST_IN_A_ROW = 4  # frames; a change too faint to notice goes unseen for no longer


@dataclass(frozen=True)
class _FinderFrame:
    size: tuple[int, int]
    thumbnail: np.ndarray
    tips: list[Tip]


class TipFollower:
    """For one camera. It always compares with the finder's last frame, so errors do not add up."""

    def __init__(self) -> None:
        self._last: _FinderFrame | None = None
        self._followed = 0

    def remember(self, size: tuple[int, int], thumbnail: np.ndarray, tips: list[Tip]) -> None:
        self._last, self._followed = _FinderFrame(size, thumbnail, tips), 0

    def follow(self, size: tuple[int, int], thumbnail: np.ndarray) -> list[Tip]:
        """The remembered tips in a new frame, or none where the finder has to look."""
        last = self._last
        if not (last and last.tips and last.size == size and self._followed < _MOST_IN_A_ROW):
            return []
        self._followed += 1
        scale = thumbnail_scale(size)
        moved = _kernels.follow_tips(last.tips, last.thumbnail, thumbnail, size[::-1], scale)
        return [Tip(*fields) for fields in moved]
