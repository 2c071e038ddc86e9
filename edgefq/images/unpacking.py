"""From a record's bytes to its images."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np

from ..records import ansi_fields, ansi_reading, iso_record
from ..records.stored_image import StoredImage
from .arrays import check_size, eight_bits
from .formats import Formats, check_allowed
from .record_image import RecordImage

_MOST_BYTES = 2**28
_MOST_PIXELS = 100_000_000  # of all its images; a ten-print card at 1000 ppi has 42 million

Decoder = Callable[[bytes, int], np.ndarray]  # takes the most pixels that it may give


def record_format(start: bytes) -> str | None:
    if start.startswith(iso_record.SIGNATURE):
        return "ISO"
    return "ANSI" if ansi_fields.SIGNATURE.match(start) else None


def is_record(path: Path) -> bool:
    """By its start, since agencies give their files any suffix, or none."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return record_format(file.read(16)) is not None
    return False


def unpack_record(
    file: BinaryIO, most_pixels: int, formats: Formats, decode: Decoder
) -> list[RecordImage]:
    if not (standard := record_format(file.read(16))):
        raise ValueError("it is neither an ANSI/NIST-ITL file nor an ISO 19794-4 record")
    check_allowed(standard, formats)
    if file.seek(0, 2) > _MOST_BYTES:
        raise ValueError("it is a record of over 256 MiB")
    file.seek(0)
    stored = (iso_record if standard == "ISO" else ansi_reading).read_record(file.read())
    images, room = [], min(most_pixels, _MOST_PIXELS)
    if sum(each.size[0] * each.size[1] for each in stored) > room:
        raise ValueError(f"its images have over {room / 1e6:.3g} megapixels together")
    for each in stored:
        try:
            check_size(each.size[0], each.size[1], room)
            pixels = decode(each.data, room) if each.coding == "compressed" else _levels(each)
            images.append(_described(pixels, each, room))
        except (ValueError, OSError, SyntaxError) as error:  # the last is Pillow's
            raise ValueError(f"its image of position {each.position}: {error}") from error
        room -= max(pixels.size, images[-1].pixels.size)
    return images


def _described(pixels: np.ndarray, stored: StoredImage, most_pixels: int) -> RecordImage:
    """With square pixels, and only the tip of a whole finger."""
    if stored.part:
        left, top, right, bottom = (max(side, 0) for side in stored.part)
        pixels = pixels[top:bottom, left:right]
    dpi, (across, down) = stored.dpi and max(stored.dpi), stored.dpi or (1, 1)
    x, y = max(down / across, 1), max(across / down, 1)
    check_size(*(size := (round(pixels.shape[1] * x), round(len(pixels) * y))), most_pixels)
    if across != down:
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC)
    (pixels := np.ascontiguousarray(pixels)).setflags(write=False)
    segments = {
        finger: (round(left * x), round(top * y), round(right * x), round(bottom * y))
        for finger, (left, top, right, bottom) in stored.segments.items()
    }
    facts = stored.position, stored.impression, dpi, stored.comment, stored.missing
    return RecordImage(pixels, *facts, segments)


def _levels(stored: StoredImage) -> np.ndarray:
    (width, height), bits, data = stored.size, stored.bits, np.frombuffer(stored.data, np.uint8)
    if not 1 <= bits <= 16:
        raise ValueError(f"its pixels have {bits} bits, and only grey ones of 1 to 16 are read")
    if len(data) == width * height * (1 if bits <= 8 else 2):
        levels: np.ndarray = data.view("u1" if bits <= 8 else ">u2")
    elif stored.coding == "packed" and len(data) == (width * height * bits + 7) // 8:
        levels = _unpacked(data[None], width * height, bits)
    elif stored.coding == "packed" and len(data) == (width * bits + 7) // 8 * height:
        levels = _unpacked(data.reshape(height, -1), width, bits)
    else:
        raise ValueError(f"its data is not {width} x {height} pixels of {bits} bits")
    levels = levels.reshape(height, width)
    if bits >= 8:
        return eight_bits(levels)
    gray = cv2.convertScaleAbs(levels, alpha=255 / (2**bits - 1))
    return cv2.bitwise_not(gray) if stored.ink_is_high else gray


def _unpacked(rows: np.ndarray, count: int, bits: int) -> np.ndarray:
    digits = np.unpackbits(rows, axis=1, count=count * bits).reshape(-1, bits)
    levels = np.zeros(len(digits), np.uint16)
    for digit in digits.T:
        levels <<= 1
        levels |= digit
    return levels
