"""The small picture in which the finder looks for fingers."""

import cv2
import numpy as np

from ..images.frame import Frame
from ..runtime.contract import THUMBNAIL_SHAPE


def thumbnail_scale(size: tuple[float, float]) -> float:
    return min(THUMBNAIL_SHAPE[0] / min(size), THUMBNAIL_SHAPE[1] / max(size))


def is_transposed(frame: Frame) -> bool:
    """A portrait frame is transposed, to fill more of the thumbnail."""
    return frame.size[1] > frame.size[0]


def thumbnail(frame: Frame) -> np.ndarray:
    """RGB, and a fourth channel that is 255 where there is picture."""
    # Sixteen samples a pixel: averaging the whole frame would take longer than the network.
    scale = thumbnail_scale(frame.size)
    width, height = (max(round(side * scale), 1) for side in frame.size)
    small = frame.rgb_resized((2 * width, 2 * height))
    small = cv2.resize(small, (width, height), interpolation=cv2.INTER_AREA)
    small = cv2.cvtColor(small, cv2.COLOR_RGB2RGBA)
    if is_transposed(frame):
        small = cv2.transpose(small)
    canvas = np.zeros((*THUMBNAIL_SHAPE, 4), np.uint8)
    canvas[: small.shape[0], : small.shape[1]] = small
    return canvas
