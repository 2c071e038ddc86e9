"""Frames from files, through Pillow."""

import io
import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
from PIL import ExifTags, Image

from ..errors import ImageError
from ..records import wsq
from ..records.codes import CONTACTLESS_PLAIN, UNKNOWN_IMPRESSION
from ..records.provenance import PNG_KEY, Provenance
from .arrays import MAX_PIXELS, check_size, eight_bits
from .formats import RECORD_CODECS, Formats, check_allowed, open_picture
from .frame import Frame
from .record_image import RecordImage
from .region import Region
from .sheet import sheet_of
from .unpacking import record_format, unpack_record

_MOST_BYTES = 2**30
_REDUCED_SIDE = 1600  # a JPEG is halved while decoding for as long as it stays this large
_FLIP_CODES = {2: 1, 3: -1, 0: 0}
_STRIP_PIXELS = 2**19


def decoded_frame(
    source: str | bytes | Image.Image, name: str, most_pixels: int, formats: Formats
) -> Frame:
    with _failing_as_image_error(name):
        if isinstance(source, Image.Image):
            check_size(*source.size, most_pixels)
            frame = _as_frame(_upright(_pixels(source), _orientation(source)))
            return _as_exported(frame, str(source.info.get(PNG_KEY, "")))
        with _opened(source) as file:
            return _read(file, name, most_pixels, formats)


def decoded_record(source: str | bytes, name: str) -> list[RecordImage]:
    with _failing_as_image_error(name), _opened(source) as file:
        return _record_images(file, name, MAX_PIXELS, None)


def _opened(source: str | bytes) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    if (path := Path(source)).stat().st_size > _MOST_BYTES:
        raise ValueError("it is over 1 GiB")
    if path.is_file():
        return path.open("rb")
    with path.open("rb") as pipe:  # decoders need to seek
        return io.BytesIO(pipe.read(_MOST_BYTES))


def _read(file: BinaryIO, name: str, most_pixels: int, formats: Formats) -> Frame:
    start = file.read(16)
    file.seek(0)
    if record_format(start):
        return sheet_of(_record_images(file, name, most_pixels, formats), most_pixels)
    if start.startswith(wsq.SIGNATURE):
        check_allowed("WSQ", formats)
        size, comment = wsq.read_header(data := file.read())
        check_size(*size, most_pixels)
        return _as_exported(Frame.of(wsq.decode(data)), comment)
    with closing(open_picture(file, most_pixels, formats)) as picture:
        if picture.format not in ("JPEG", "MPO") or max(picture.size) < 2 * _REDUCED_SIDE:
            pixels, orientation = _pixels(_with_low_bits(picture, file)), _orientation(picture)
            comment = str(picture.info.get(PNG_KEY, ""))
        else:
            size = picture.size[::-1] if _orientation(picture) > 4 else picture.size
            file.seek(0)
            return _reduced_jpeg(file.read(), size, name)
    frame = _as_frame(_upright(pixels, orientation))  # once Pillow's own copy has been freed
    return _as_exported(frame, comment)


def _reduced_jpeg(data: bytes, size: tuple[int, int], name: str) -> Frame:
    def decode(mode: str, step: int) -> Region:
        file = io.BytesIO(data)
        with _failing_as_image_error(name), closing(open_picture(file, MAX_PIXELS)) as picture:
            width = picture.width
            picture.draft(mode, (max(width // step, 1), max(picture.height // step, 1)))
            pixels = _pixels(picture.convert("L") if mode == "L" != picture.mode else picture)
            taken = round(width / picture.width)
            return Region(_upright(pixels, _orientation(picture)), step=taken)

    plane = decode("RGB", max(size) // _REDUCED_SIDE)
    finer = cache(partial(decode, "L"))
    return replace(_as_frame(plane.pixels), plane=plane, size=size, finer=finer)


def _record_images(
    file: BinaryIO, name: str, most_pixels: int, formats: Formats
) -> list[RecordImage]:
    def decode(data: bytes, most: int) -> np.ndarray:
        return _read(io.BytesIO(data), name, most, RECORD_CODECS).gray()

    return unpack_record(file, most_pixels, formats, decode)


def _as_exported(frame: Frame, comment: str) -> Frame:
    """A print that edgefq made from a photo, or redrew, is known as such when it comes back."""
    if not any(made := Provenance.in_comment(comment)):
        return frame
    impression = CONTACTLESS_PLAIN if made.contactless else UNKNOWN_IMPRESSION
    return sheet_of([RecordImage(frame.gray(), 0, impression, comment=comment)])


@contextmanager
def _failing_as_image_error(name: str) -> Iterator[None]:
    try:
        yield
    except ImageError:
        raise
    except Exception as error:  # decoders raise many types for a damaged file
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise ImageError(f"cannot read {name}: {cause}") from error


def _as_frame(pixels: np.ndarray) -> Frame:
    return Frame.of(pixels, "gray" if pixels.ndim == 2 else "rgb")


def _orientation(picture: Image.Image) -> int:
    """EXIF's: 2 to 4 are flips, and 5 to 8 are 1 to 4 transposed."""
    tag = picture.getexif().get(ExifTags.Base.Orientation, 1)
    return int(tag) if tag in range(1, 9) else 1


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    if orientation > 4:
        pixels = cv2.transpose(pixels)
    if orientation % 4 != 1:
        cv2.flip(pixels, _FLIP_CODES[orientation % 4], pixels)
    return pixels


def _with_low_bits(picture: Any, file: BinaryIO) -> Image.Image:
    """Pillow keeps the top byte of 16-bit colour, which is nearly empty for a 10-bit sensor."""
    if picture.mode not in ("RGB", "RGBA") or not _may_be_deep(picture):
        return picture
    _load_whole(picture)
    file.seek(0)
    deep = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    if deep is None or deep.dtype != np.uint16 or deep.shape[:2] != picture.size[::-1]:
        return picture
    mended = Image.fromarray(eight_bits(deep[..., 2::-1]))
    if picture.mode == "RGBA" and deep.shape[2] == 4:
        mended.putalpha(Image.fromarray(eight_bits(deep[..., 3])))
    return mended


def _may_be_deep(picture: Any) -> bool:
    if picture.format in ("PNG", "TIFF"):
        return ";16" in str(picture.tile[0].args)
    if picture.format == "PPM":
        return picture.tile[0].args[-1] == 65535  # Pillow scales by any other stated maximum
    return picture.format == "JPEG2000"


def _pixels(picture: Image.Image) -> np.ndarray:
    if picture.mode == "F":
        raise ValueError("the range of floating-point pixels is ambiguous; save 8 or 16 bits")
    _load_whole(picture)
    if picture.mode.startswith("I"):
        return eight_bits(np.asarray(picture).clip(0, 65535).astype(np.uint16))
    # In strips, since converting a large photo at once would hold two more copies of it.
    width, height = picture.size
    mode = "L" if Image.getmodebase(picture.mode) == "L" else "RGB"
    pixels = np.empty((height, width, 3)[: 2 + (mode == "RGB")], np.uint8)
    rows = max(_STRIP_PIXELS // width, 1)
    for top in range(0, height, rows):
        strip = picture.crop((0, top, width, min(top + rows, height))) if height > rows else picture
        if strip.has_transparency_data:
            paper = Image.new("RGBA", strip.size, "white")
            strip = Image.alpha_composite(paper, strip.convert("RGBA"))
        pixels[top : top + rows] = np.asarray(strip if strip.mode == mode else strip.convert(mode))
    return pixels


def _load_whole(picture: Any) -> None:
    """Refuses a truncated file even in a program that has set Pillow's LOAD_TRUNCATED_IMAGES."""
    if getattr(picture, "format", None) not in ("JPEG", "MPO", "PNG") or not picture.tile:
        picture.load()
        return
    read = picture.fp.read if picture.format != "PNG" else picture.load_read

    def read_more(count: int) -> bytes:
        with suppress(IndexError, struct.error):  # which Pillow would take for the end, and forgive
            if data := read(count):
                return data
        raise ValueError("it is truncated")

    picture.load_read = read_more
    try:
        picture.load()
    finally:
        del picture.load_read
