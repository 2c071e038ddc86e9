"""Frames from arrays, as OpenCV and cameras hand them over."""

import cv2
import numpy as np

from ..errors import ArgumentError
from .frame import Frame, Layout
from .region import Region

MAX_SIDE = 32_000
MAX_PIXELS = 256_000_000


def check_size(width: int, height: int, most_pixels: int = MAX_PIXELS) -> None:
    if not (0 < min(width, height) <= max(width, height) <= MAX_SIDE):
        raise ArgumentError(f"an image's sides are 1 to {MAX_SIDE} pixels, not {width} x {height}")
    if width * height > most_pixels:
        raise ArgumentError(f"{width} x {height} is over {most_pixels / 1e6:.3g} megapixels")


def array_frame(array: np.ndarray, color: Layout | None) -> Frame:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim != 2 and (array.ndim != 3 or array.shape[2] not in (2, 3, 4)):
        raise ArgumentError(
            f"an array is (height, width) or (height, width, 2 to 4), not {array.shape}"
        )
    check_size(array.shape[1], array.shape[0])
    if array.dtype.kind != "u" or array.itemsize > 2:
        raise ArgumentError(
            f"the range of a {array.dtype} array is ambiguous: pass uint8 (0-255) or uint16"
        )
    array = _with_packed_rows(eight_bits(array))
    if color in ("nv12", "nv21", "yuyv", "uyvy"):
        return _yuv_frame(array, color)
    if array.ndim == 2:
        return Frame.of(array)
    usual, other = {2: ("yuyv", "uyvy"), 3: ("bgr", "rgb"), 4: ("bgra", "rgba")}[array.shape[2]]
    if color is None or color not in (usual, other):
        raise ArgumentError(
            f'name the order of this array\'s channels: color="{usual}" if it comes from '
            f'OpenCV, or color="{other}"'
        )
    return Frame.of(array, color)


def eight_bits(array: np.ndarray) -> np.ndarray:
    """Sensors put 8 to 16 bits in a 16-bit word, and the brightest spot tells how many.

    Hot pixels do not count, nor what software has marked with the word's highest value, nor alpha.
    """
    if array.itemsize == 1:
        return array
    planes = np.moveaxis(array[..., :3], 2, 0) if array.ndim == 3 else [array]
    levels = cv2.medianBlur(np.concatenate(planes, dtype=np.uint16), 3)
    brightest = levels.max(where=levels < 65535, initial=0)
    spare_bits = max(int(brightest).bit_length() - 8, 0)
    return np.minimum(array >> (spare_bits + spare_bits % 2), 255).astype(np.uint8)


def _with_packed_rows(array: np.ndarray) -> np.ndarray:
    """Kernels take padding after each row, as cameras leave it, but copy for any other stride."""
    if array.flags.c_contiguous:
        return array
    usable = array[0].flags.c_contiguous and array.strides[0] >= array[0].nbytes
    return array if usable else np.ascontiguousarray(array)


def _yuv_frame(array: np.ndarray, layout: Layout) -> Frame:
    rows, width = array.shape[:2]
    if layout in ("nv12", "nv21"):
        if array.ndim != 2 or rows % 3 or width % 2:
            raise ArgumentError(
                f"{layout} is (height * 3 / 2, width), with even sides, not {array.shape}"
            )
        luma, chroma = np.split(array, [rows * 2 // 3])
    elif array.shape[2:] != (2,) or width % 2:
        raise ArgumentError(f"{layout} is (height, even width, 2), not {array.shape}")
    else:
        luma, chroma = array, array[::2]
    pairs = chroma.reshape(len(chroma), width // 2, -1)
    return Frame(Region(luma), (width, len(luma)), layout, Region(pairs, step=2))
