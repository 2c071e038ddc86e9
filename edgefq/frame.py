"""Any image that a caller may pass, as upright 8-bit pixels."""

import io
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

import cv2
import numpy as np
from PIL import ExifTags, Image

from .errors import ArgumentError, ImageError, check_choice

ImageLike = str | os.PathLike[str] | bytes | bytearray | memoryview | Image.Image | np.ndarray
Color = Literal["rgb", "bgr", "rgba", "bgra", "gray"]

MAX_SIDE = 32_000
IMAGE_SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "bmp heic heif jp2 jpeg jpg pgm png ppm tif tiff webp wsq".split()  # noqa: SIM905
)
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "PPM", "WEBP", "JPEG2000", "HEIF", "WSQ")
_FLIP_CODES = {2: 1, 3: -1, 0: 0}
_STRIP = 128


@dataclass(frozen=True)
class Frame:
    """Grey or three-channel pixels. Conversions wait until a region has been cut out."""

    pixels: np.ndarray
    bgr: bool = False

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    def to_gray(self, pixels: np.ndarray) -> np.ndarray:
        if pixels.ndim == 2:
            return pixels
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY if self.bgr else cv2.COLOR_RGB2GRAY)

    def to_rgb(self, pixels: np.ndarray) -> np.ndarray:
        if pixels.ndim == 2:
            return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
        return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB) if self.bgr else pixels


def read_frame(image: ImageLike, color: Color | None = None) -> Frame:
    if color is not None:
        check_choice("color", color, get_args(Color))
    if isinstance(image, np.ndarray):
        return _from_array(image, color)
    if isinstance(image, Image.Image):
        return _decode(image, "the image")
    if isinstance(image, bytes | bytearray | memoryview):
        return _decode(io.BytesIO(image), "the image")
    if isinstance(image, str | os.PathLike):
        return _decode(os.fspath(image), os.fspath(image))
    raise ArgumentError(
        f"an image is a path, bytes, a PIL image or a NumPy array, not {type(image).__name__}"
    )


def _from_array(array: np.ndarray, color: Color | None) -> Frame:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim not in (2, 3) or (array.ndim == 3 and array.shape[2] not in (3, 4)):
        raise ArgumentError(
            f"an array is (height, width) or (height, width, 3 or 4), not {array.shape}"
        )
    if array.size == 0 or max(array.shape) > MAX_SIDE:
        raise ArgumentError(f"an image's sides are 1 to {MAX_SIDE} pixels, not {array.shape[:2]}")
    if array.dtype.kind != "u" or array.itemsize > 2:
        raise ArgumentError(
            f"the range of a {array.dtype} array is ambiguous: pass uint8 (0-255) or uint16"
        )
    if array.ndim == 3 and (color is None or color == "gray" or len(color) != array.shape[2]):
        alpha = "a" * (array.shape[2] - 3)
        raise ArgumentError(
            f'name the order of this array\'s channels: color="bgr{alpha}" if it comes from '
            f'OpenCV, or color="rgb{alpha}"'
        )
    if array.itemsize == 2:
        # Sensors put 8 to 16 bits in a 16-bit word, and the brightest pixel tells how many.
        spare_bits = max(int(array.max()).bit_length() - 8, 0)
        array = (array >> (spare_bits + spare_bits % 2)).astype(np.uint8)
    if array.ndim == 3:
        array = array[..., :3]
    return Frame(np.ascontiguousarray(array), bgr=color in ("bgr", "bgra"))


def _decode(source: str | io.BytesIO | Image.Image, name: str) -> Frame:
    try:
        if isinstance(source, Image.Image):
            pixels, orientation = _pixels(source), _orientation(source)
        else:
            with Image.open(source, formats=_readable_formats()) as picture:
                if max(picture.size) > MAX_SIDE:
                    raise ValueError(f"a side is longer than {MAX_SIDE} pixels")
                pixels, orientation = _pixels(picture), _orientation(picture)
                picture.close()  # frees Pillow's copy before turning makes another
    except Image.UnidentifiedImageError as error:
        formats = ", ".join(_FORMATS)
        raise ImageError(
            f"cannot read {name}: it is not one of {formats} (which needs the wsq extra)"
        ) from error
    except Exception as error:  # decoders raise many types for a damaged file
        cause = getattr(error, "strerror", None) or error
        raise ImageError(f"cannot read {name}: {cause}") from error
    if orientation > 4:
        pixels = cv2.transpose(pixels)
    if orientation % 4 != 1:
        cv2.flip(pixels, _FLIP_CODES[orientation % 4], pixels)
    return _from_array(pixels, "rgb")


def _orientation(picture: Image.Image) -> int:
    """EXIF's: 2 to 4 are flips, and 5 to 8 are 1 to 4 transposed."""
    tag = picture.getexif().get(ExifTags.Base.Orientation, 1)
    return int(tag) if tag in range(1, 9) else 1


def _pixels(picture: Image.Image) -> np.ndarray:
    if picture.mode == "F":
        raise ValueError("the range of floating-point pixels is ambiguous; save 8 or 16 bits")
    if picture.mode.startswith("I"):
        return np.asarray(picture).clip(0, 65535).astype(np.uint16)
    if picture.has_transparency_data:
        paper = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(paper, picture.convert("RGBA"))
    if picture.mode not in ("L", "RGB"):
        picture = picture.convert("RGB")
    # In strips, since np.asarray would hold two more copies of a large photo at once.
    picture.load()
    width, height = picture.size
    pixels = np.empty((height, width, 3)[: 2 + (picture.mode == "RGB")], np.uint8)
    for top in range(0, height, _STRIP):
        strip = picture.crop((0, top, width, min(top + _STRIP, height)))
        pixels[top : top + _STRIP] = np.asarray(strip)
    return pixels


@cache
def _readable_formats() -> tuple[str, ...]:
    """Pillow knows many more, some through other programs, that no camera or scanner writes."""
    import pi_heif

    pi_heif.register_heif_opener()
    with suppress(ImportError):
        import wsq  # noqa: F401  (registers itself with Pillow)
    return tuple(name for name in _FORMATS if name != "WSQ" or name in Image.OPEN)
