"""ISO/IEC 19794-4:2011 finger image records."""

import io
import struct
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any

import numpy as np

from ..images.arrays import check_size, eight_bits

SIGNATURE = b"FIR\0"
_VERSION = b"020\0"
_MOST_IMAGES = 10

# signature, version, length, images, whether they have certificates, distinct fingers
_GENERAL = struct.Struct(">4s4sIHBB")
# length, date and time to the millisecond, the device's technology, vendor and type, quality blocks
_CAPTURE = struct.Struct(">IH5BHBHHB")
_QUALITY = struct.Struct(">BHH")  # score, vendor, algorithm
_COUNT, _CERTIFICATE_BYTES = struct.Struct(">B"), 3
# finger, view, unit, the device's and the image's resolutions, bits, compression, impression type,
# width, height, the image's length
_IMAGE = struct.Struct(">3B4H3BHHI")

_RAW, _BIT_PACKED, _PNG = 0, 1, 6
_PER_INCH = 1
_UNREPORTED = 0
_CONTACTLESS_PLAIN, _UNKNOWN_IMPRESSION = 24, 29


@dataclass(frozen=True)
class RecordImage:
    png: bytes  # 8-bit grey
    size: tuple[int, int]
    dpi: int
    position: int  # 1 to 5 from the right thumb, 6 to 10 from the left; 0 if unknown
    quality: int
    contactless: bool


def write_record(images: list[RecordImage], taken: datetime) -> bytes:
    taken = taken.astimezone(timezone.utc)
    time = (*taken.timetuple()[:6], taken.microsecond // 1000)
    body = b""
    for number, image in enumerate(images):
        view = sum(other.position == image.position for other in images[:number])
        impression = _CONTACTLESS_PLAIN if image.contactless else _UNKNOWN_IMPRESSION
        scale = (_PER_INCH, *[image.dpi] * 4)
        rest = _QUALITY.pack(image.quality, _UNREPORTED, _UNREPORTED)
        rest += _IMAGE.pack(
            image.position, view, *scale, 8, _PNG, impression, *image.size, len(image.png)
        )
        length = _CAPTURE.size + len(rest) + len(image.png)
        body += _CAPTURE.pack(length, *time, *[_UNREPORTED] * 3, 1) + rest + image.png
    fingers = len({image.position for image in images})
    length = _GENERAL.size + len(body)
    return _GENERAL.pack(SIGNATURE, _VERSION, length, len(images), 0, fingers) + body


def read_record(data: bytes) -> list[np.ndarray | bytes]:
    """Each image as pixels, or as the compressed file that the record holds."""
    record = io.BytesIO(data)
    _, version, length, count, certified, _ = _fields(record, _GENERAL)
    if version != _VERSION:
        raise ValueError("only the 2011 edition of ISO 19794-4 is read, and this is another")
    if length > len(data):
        raise ValueError("it is truncated")
    if not 1 <= count <= _MOST_IMAGES:
        raise ValueError(f"a record may hold 1 to {_MOST_IMAGES} images, not {count}")
    return [_next_image(record, certified) for _ in range(count)]


def _next_image(record: io.BytesIO, certified: bool) -> np.ndarray | bytes:
    start = record.tell()
    length, *_, quality_blocks = _fields(record, _CAPTURE)
    _take(record, quality_blocks * _QUALITY.size)
    if certified:
        _take(record, _fields(record, _COUNT)[0] * _CERTIFICATE_BYTES)
    *_, bits, compression, _, width, height, image_length = _fields(record, _IMAGE)
    check_size(width, height)
    image = _take(record, image_length)
    record.seek(max(start + length, record.tell()))  # past any extended data
    if compression not in (_RAW, _BIT_PACKED):
        return image
    if not 8 <= bits <= 16 or len(image) != width * height * (1 if bits == 8 else 2):
        raise ValueError(f"its image is not {width} x {height} whole pixels of 8 to 16 bits")
    return eight_bits(np.frombuffer(image, "u1" if bits == 8 else ">u2").reshape(height, width))


def _fields(record: io.BytesIO, layout: struct.Struct) -> tuple[Any, ...]:
    return layout.unpack(_take(record, layout.size))


def _take(record: io.BytesIO, count: int) -> bytes:
    if len(data := record.read(count)) < count:
        raise ValueError("it is truncated")
    return data
