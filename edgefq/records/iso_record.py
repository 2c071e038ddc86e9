"""Finger image records: ISO/IEC 19794-4:2011, and for reading also 2005 and ANSI INCITS 381."""

import io
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timezone

from .binary import fields, take
from .codes import CONTACTLESS_PLAIN
from .stored_image import Coding, StoredImage, finger_images, stated_dpi

SIGNATURE = b"FIR\0"
_2005, _2011 = b"010\0", b"020\0"
_MOST_VIEWS, _MOST_BLOCKS = 1000, 256

# signature, version, length, images, whether they have certificates, distinct fingers
_GENERAL = struct.Struct(">4s4sIHBB")
# length, date and time to the millisecond, the device's technology, vendor and type, quality blocks
_CAPTURE = struct.Struct(">IH5BHBHHB")
_QUALITY = struct.Struct(">BHH")  # score, vendor, algorithm
_COUNT, _CERTIFICATE_BYTES = struct.Struct(">B"), 3
# finger, view, unit, the device's and the image's resolutions, bits, compression, impression type,
# width, height, the image's length
_IMAGE = struct.Struct(">3B4H3BHHI")
_EXTENSION = struct.Struct(">HH")  # type, length
_ANNOTATIONS, _COMMENTS = 2, range(3, 256)

_START_2005, _PRODUCT_BYTES = struct.Struct(">8x6s"), 4  # the length; INCITS 381 adds a product
_GENERAL_2005 = struct.Struct(">5xB4xHHBB2x")  # unit, the image's resolution, bits, compression
_VIEW_2005 = struct.Struct(">IB3xBHHx")  # length, finger, impression type, width, height
_CONTACTLESS_2005 = 9

_UNCOMPRESSED: dict[int, Coding] = {0: "raw", 1: "packed"}
_COMPRESSIONS = {"wsq": 2, "jp2": 5, "png": 6}
_PER_INCH = 1
_UNREPORTED = 0


def write_record(images: Sequence[StoredImage], made: datetime) -> bytes:
    made = made.astimezone(timezone.utc)
    time = (*made.timetuple()[:6], made.microsecond // 1000)
    body = b""
    for number, image in enumerate(images):
        assert image.dpi
        view = sum(other.position == image.position for other in images[:number])
        scale = (_PER_INCH, *map(round, image.dpi * 2))
        coding = (image.bits, _COMPRESSIONS[image.coding], image.impression)
        rest = _QUALITY.pack(image.quality, _UNREPORTED, _UNREPORTED)
        rest += _IMAGE.pack(image.position, view, *scale, *coding, *image.size, len(image.data))
        rest += image.data
        if comment := image.comment.encode():
            rest += _EXTENSION.pack(_COMMENTS[0], _EXTENSION.size + len(comment)) + comment
        body += _CAPTURE.pack(_CAPTURE.size + len(rest), *time, *[_UNREPORTED] * 3, 1) + rest
    fingers = len({image.position for image in images})
    length = _GENERAL.size + len(body)
    return _GENERAL.pack(SIGNATURE, _2011, length, len(images), 0, fingers) + body


def read_record(data: bytes) -> list[StoredImage]:
    """Its images of fingers. Raises `ValueError` if it is damaged or has none."""
    record = io.BytesIO(data)
    _, version, length, count, certified, _ = fields(record, _GENERAL)
    if version == _2005:
        return finger_images(_views_2005(data))
    if version != _2011:
        raise ValueError("it is of neither the 2005 nor the 2011 edition of ISO 19794-4")
    if length > len(data):
        raise ValueError("it is truncated")
    _check_views(count)
    return finger_images(_next_image(record, certified) for _ in range(count))


def _next_image(record: io.BytesIO, certified: bool) -> StoredImage:
    start = record.tell()
    length, *_, quality_blocks = fields(record, _CAPTURE)
    take(record, quality_blocks * _QUALITY.size)
    if certified:
        take(record, fields(record, _COUNT)[0] * _CERTIFICATE_BYTES)
    position, _, unit, _, _, across, down, *rest = fields(record, _IMAGE)
    bits, compression, impression, width, height, image_length = rest
    data = take(record, image_length)
    blocks = list(_extensions(record.read(max(start + length - record.tell(), 0))))
    return StoredImage(
        data,
        _UNCOMPRESSED.get(compression, "compressed"),
        (width, height),
        position,
        impression,
        stated_dpi(unit, across, down),
        bits,
        comment="\n".join(x.decode(errors="replace") for kind, x in blocks if kind in _COMMENTS),
        # A count, and then each finger with the reason why it is missing.
        missing=frozenset(n for kind, x in blocks if kind == _ANNOTATIONS for n in x[1::2]),
    )


def _extensions(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The image does not depend on them, so one that is damaged just ends them."""
    blocks = io.BytesIO(data)
    with suppress(ValueError):
        for _ in range(_MOST_BLOCKS):
            kind, length = fields(blocks, _EXTENSION)
            yield kind, take(blocks, length - _EXTENSION.size)


def _views_2005(data: bytes) -> list[StoredImage]:
    """The two standards have one signature, and only the right header leads to whole views."""
    try:
        return _views_after(data, 0)
    except ValueError:
        with suppress(ValueError):
            return _views_after(data, _PRODUCT_BYTES)
        raise


def _views_after(data: bytes, product_bytes: int) -> list[StoredImage]:
    record = io.BytesIO(data)
    if (length := int.from_bytes(fields(record, _START_2005)[0], "big")) > len(data):
        raise ValueError("it is truncated")
    take(record, product_bytes)
    unit, across, down, bits, compression = fields(record, _GENERAL_2005)
    coding, dpi = _UNCOMPRESSED.get(compression, "compressed"), stated_dpi(unit, across, down)
    views: list[StoredImage] = []
    while record.tell() < length:  # the header counts fingers, each of which may have several
        _check_views(len(views) + 1)
        view_length, position, impression, width, height = fields(record, _VIEW_2005)
        impression = CONTACTLESS_PLAIN if impression == _CONTACTLESS_2005 else impression
        pixels = take(record, view_length - _VIEW_2005.size)
        views.append(StoredImage(pixels, coding, (width, height), position, impression, dpi, bits))
    return views


def _check_views(count: int) -> None:
    if count > _MOST_VIEWS:
        raise ValueError(f"it holds over {_MOST_VIEWS} images")
