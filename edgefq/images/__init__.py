"""Any image that a caller may pass, as a frame."""

import os
from typing import get_args

import numpy as np
from PIL import Image

from ..errors import ArgumentError, check_choice
from .arrays import MAX_PIXELS, array_frame
from .decoding import decoded_frame, decoded_record
from .formats import Formats
from .frame import Frame
from .frame import Layout as Color
from .record_image import RecordImage
from .sheet import sheet_of

__all__ = ["Color", "ImageLike", "RecordImage", "read_frame", "read_record"]

FileLike = str | os.PathLike[str] | bytes | bytearray | memoryview
ImageLike = FileLike | Image.Image | np.ndarray | RecordImage | Frame
_COLORS = get_args(Color)


def read_frame(
    image: ImageLike,
    color: Color | None = None,
    most_pixels: int = MAX_PIXELS,
    formats: Formats = None,
) -> Frame:
    """`most_pixels` and `formats` limit what is decoded."""
    if color is not None:
        check_choice("color", color, _COLORS)
    if isinstance(image, Frame):
        return image
    if isinstance(image, RecordImage):
        return sheet_of([image])
    if isinstance(image, np.ndarray):
        return array_frame(image, color)
    if isinstance(image, str | os.PathLike):
        return decoded_frame(os.fspath(image), os.fspath(image), most_pixels, formats)
    if isinstance(image, bytes | bytearray | memoryview):
        return decoded_frame(bytes(image), "the image", most_pixels, formats)
    if isinstance(image, Image.Image):
        return decoded_frame(image, "the image", most_pixels, formats)
    raise ArgumentError(
        f"an image is a path, bytes, a PIL image or a NumPy array, not {type(image).__name__}"
    )


def read_record(record: FileLike) -> list[RecordImage]:
    """Each image of fingers in an ANSI/NIST-ITL file or an ISO 19794-4 record, in its order."""
    if isinstance(record, str | os.PathLike):
        return decoded_record(os.fspath(record), os.fspath(record))
    if isinstance(record, bytes | bytearray | memoryview):
        return decoded_record(bytes(record), "the record")
    raise ArgumentError(f"a record is a path or bytes, not {type(record).__name__}")
