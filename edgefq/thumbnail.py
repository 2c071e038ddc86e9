"""The small picture in which the finder looks for fingers."""

import cv2
import numpy as np

from .contract import THUMBNAIL_SHAPE
from .frame import Frame

_SAMPLES = 2  # a side, each an average of four pixels; more is slower and finds no more fingers


def fitted_shape(height: int, width: int) -> tuple[int, int]:
    """The size in a thumbnail of a landscape frame."""
    scale = min(THUMBNAIL_SHAPE[0] / height, THUMBNAIL_SHAPE[1] / width)
    return max(round(height * scale / 2), 1) * 2, max(round(width * scale / 2), 1) * 2


def thumbnail(frame: Frame) -> np.ndarray:
    """RGB, then 255 where there is picture. A portrait frame is transposed to fill more of it."""
    width, height = frame.size
    portrait = height > width
    rows, columns = fitted_shape(min(height, width), max(height, width))
    size = (rows, columns) if portrait else (columns, rows)
    small = cv2.resize(frame.pixels, (_SAMPLES * size[0], _SAMPLES * size[1]))
    small = frame.to_rgb(cv2.resize(small, size, interpolation=cv2.INTER_AREA))
    canvas = np.zeros((*THUMBNAIL_SHAPE, 4), np.uint8)
    canvas[:rows, :columns] = cv2.cvtColor(cv2.transpose(small) if portrait else small, cv2.COLOR_RGB2RGBA)
    return canvas
