"""The small picture in which the finder looks for fingers."""

import numpy as np

from .. import _kernels
from ..images.frame import Frame
from ..runtime.contract import THUMBNAIL_SHAPE


def thumbnail_scale(size: tuple[float, float]) -> float:
    return min(THUMBNAIL_SHAPE[0] / min(size), THUMBNAIL_SHAPE[1] / max(size))


def thumbnail(frame: Frame) -> np.ndarray:
    """RGB, and a fourth channel that is 255 where there is picture. A portrait is transposed."""
    return _kernels.thumbnail(frame, thumbnail_scale(frame.size), THUMBNAIL_SHAPE)
