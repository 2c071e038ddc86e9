"""A 0-4 quality grade for each 8-pixel block, in the manner of NIST's Mindtct."""

from dataclasses import dataclass

import numpy as np

from .. import _kernels
from ..images import Color, ImageLike, read_frame


@dataclass(frozen=True, eq=False)
class BlockMap:
    grades: np.ndarray

    @property
    def ratio(self) -> float:
        """The local quality ratio: the share of blocks graded 2 or better."""
        return int((self.grades >= 2).sum()) / max(self.grades.size, 1)


def block_map(image: ImageLike, *, color: Color | None = None) -> BlockMap:
    """Grades a contact print near 500 dpi, at its own scale."""
    frame = read_frame(image, color)
    return BlockMap(_kernels.block_quality(frame.gray()))
