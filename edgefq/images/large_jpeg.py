"""Opens a phone's largest photos, at which Pillow's JPEG reader warns or stops since version 13.

Its limit belongs to the whole program, so it is left alone, and edgefq's own is checked instead.
"""

import io
import struct
from typing import Any, BinaryIO

from PIL import Image, JpegImagePlugin

from .arrays import check_size

SIGNATURE = b"\xff\xd8\xff"
_FRAME_MARKERS = (0xFFC0, 0xFFC1, 0xFFC2)
_SEGMENT = struct.Struct(">HHxHH")  # marker and length; in a frame's, then the height and width
_MOST_SEGMENTS = 1000


def open_if_large(file: BinaryIO, most_pixels: int) -> Image.Image | None:
    if not (found := _frame_header(file)):
        return None
    place, width, height = found
    if width * height <= (Image.MAX_IMAGE_PIXELS or most_pixels):
        return None
    check_size(width, height, most_pixels)
    file.seek(0)
    (shown := io.BytesIO(file.read())).seek(place)
    shown.write(b"\0\1")  # as one row, while the header is read
    shown.seek(0)
    picture: Any = JpegImagePlugin.JpegImageFile(shown)
    picture.fp, picture._size = file, (width, height)  # noqa: SLF001
    picture.tile = [x._replace(extents=x.extents and (0, 0, width, height)) for x in picture.tile]
    return picture


def _frame_header(file: BinaryIO) -> tuple[int, int, int] | None:
    """Where the height stands, and the width and height."""
    place = 2
    for _ in range(_MOST_SEGMENTS):
        file.seek(place)
        if len(start := file.read(_SEGMENT.size)) < _SEGMENT.size or start[0] != 0xFF:
            break
        marker, length, height, width = _SEGMENT.unpack(start)
        if marker in _FRAME_MARKERS:
            return place + 5, width, height
        place += 2 + length
    return None
