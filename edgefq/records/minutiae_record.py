"""Finger minutiae records: ISO/IEC 19794-2 of 2005 and 2011, and ANSI INCITS 378."""

import io
import struct
from dataclasses import dataclass
from enum import Enum
from typing import Literal, NamedTuple

from .binary import fields, take

Standard = Literal["iso-2005", "iso-2011", "ansi-378"]
Impression = Literal["plain", "rolled", "inked-plain", "inked-rolled", "swipe", "contactless"]

MOST_MINUTIAE = 255
LONGEST_SIDE = 2**14 - 1
MOST_BYTES = 2**20

_FIRST_EDITION, _SECOND_EDITION = b"FMR\0 20\0", b"FMR\x00030\0"
_AMENDED_ANSI = b"FMR\x00035\0"
_U8, _U16, _U32 = (struct.Struct(f">{code}") for code in "BHI")
_PRODUCT = struct.Struct(">HH")  # its owner and type
# The first editions: equipment, width, height, the two resolutions, views, a reserved byte.
_HEADER = struct.Struct(">5HBx")
_VIEW = struct.Struct(">4B")  # finger, view and impression, quality, minutiae
# ISO 2011: length, views, whether they have certificates; then for each view its length, the time,
# the device, quality blocks.
_HEADER_2011, _CAPTURE_2011 = struct.Struct(">IHB"), struct.Struct(">I9s5xB")
_QUALITY_2011, _CERTIFICATE_BYTES = struct.Struct(">BHH"), 3
# finger, view, the two resolutions, impression, width, height, a minutia's bytes, minutiae
_VIEW_2011 = struct.Struct(">BBHHBHHBB")
_HEADER_2009 = struct.Struct(">I6xBx")  # length, views
# finger, view, impression, quality, width, height, the two resolutions, minutiae
_VIEW_2009 = struct.Struct(">4B4x4HB")
_MINUTIA = struct.Struct(">HHB")  # type and x, y, direction; its quality may follow

ISO_TURN, _ANSI_TURN = 256, 180  # the steps of a direction
_UNKNOWN_OWNER = 0x0103  # in IBIA's registry; 0 is not allowed
_UNKNOWN_TIME, _UNKNOWN_IMPRESSION, _UNREPORTED_2011 = b"\xff" * 9, 29, 254
_IMPRESSIONS: dict[int, Impression] = {
    0: "plain",
    1: "rolled",
    2: "inked-plain",
    3: "inked-rolled",
    8: "swipe",
}
_FIRST_IMPRESSIONS: dict[int, Impression] = {**_IMPRESSIONS, 9: "contactless"}
_IMPRESSIONS_2011: dict[int, Impression] = {**_IMPRESSIONS, 24: "contactless"}


class MinutiaType(str, Enum):
    """In the order of the standards' codes."""

    OTHER = "OTHER"
    ENDING = "ENDING"
    BIFURCATION = "BIFURCATION"


_TYPES = list(MinutiaType)


class Minutia(NamedTuple):
    x: int  # pixels from the left
    y: int  # pixels from the top
    direction: float  # degrees anticlockwise from the x axis, into the ridge or valley that ends
    type: MinutiaType
    quality: int | None  # 1 to 100; None where a record does not say


@dataclass(frozen=True)
class View:
    """One impression of one finger."""

    minutiae: tuple[Minutia, ...]
    size: tuple[int, int]
    pixels_per_cm: tuple[int, int]
    position: int  # 1 to 5 from the right thumb, 6 to 10 from the left; 0 if unknown
    impression: Impression | None
    quality: int | None


def write_record(view: View, standard: Standard) -> bytes:
    if standard == "iso-2011":
        return _write_2011(view)
    impression = _code(view.impression, _FIRST_IMPRESSIONS, 0)
    body = _HEADER.pack(0, *view.size, *view.pixels_per_cm, 1)
    body += _VIEW.pack(view.position, impression, view.quality or 0, len(view.minutiae))
    if standard == "iso-2005":
        body, length = body + _packed(view, ISO_TURN, 0), _U32
    else:
        body, length = _PRODUCT.pack(_UNKNOWN_OWNER, 0) + body + _packed(view, _ANSI_TURN, 0), _U16
    return _FIRST_EDITION + length.pack(len(_FIRST_EDITION) + length.size + len(body)) + body


def _write_2011(view: View) -> bytes:
    is_graded = view.quality is not None
    body = _QUALITY_2011.pack(view.quality, _UNKNOWN_OWNER, 0) if is_graded else b""
    impression = _code(view.impression, _IMPRESSIONS_2011, _UNKNOWN_IMPRESSION)
    layout = (_MINUTIA.size + 1) << 4  # the low half, 0, puts endings at the valleys' forks
    body += _VIEW_2011.pack(
        view.position, 0, *view.pixels_per_cm, impression, *view.size, layout, len(view.minutiae)
    )
    body += _packed(view, ISO_TURN, _UNREPORTED_2011)
    body = _CAPTURE_2011.pack(_CAPTURE_2011.size + len(body), _UNKNOWN_TIME, is_graded) + body
    length = len(_SECOND_EDITION) + _HEADER_2011.size + len(body)
    return _SECOND_EDITION + _HEADER_2011.pack(length, 1, 0) + body


def _code(impression: Impression | None, codes: dict[int, Impression], unknown: int) -> int:
    return next((code for code, name in codes.items() if name == impression), unknown)


def _packed(view: View, turn: int, unreported: int) -> bytes:
    """The minutiae, and an empty block of extended data."""
    parts = [
        _MINUTIA.pack(_TYPES.index(kind) << 14 | x, y, round(direction * turn / 360) % turn)
        + _U8.pack(quality or unreported)
        for x, y, direction, kind, quality in view.minutiae
    ]
    return b"".join(parts) + _U16.pack(0)


def read_record(data: bytes) -> list[View]:
    """Raises `ValueError`. Extended data, such as ridge counts, is passed over."""
    if len(data) > MOST_BYTES:
        raise ValueError(f"it has more than {MOST_BYTES:,} bytes")
    record = io.BytesIO(data)
    edition = record.read(len(_FIRST_EDITION))
    if edition == _FIRST_EDITION:
        length, views = _read_first_edition(record)
    elif edition == _SECOND_EDITION and _is_iso_2011(data):
        length, count, certified = fields(record, _HEADER_2011)
        views = [_read_view_2011(record, certified) for _ in range(count)]
    elif edition in (_SECOND_EDITION, _AMENDED_ANSI):
        length, count = fields(record, _HEADER_2009)
        views = [_read_view_2009(record) for _ in range(count)]
    else:
        raise ValueError("it does not begin as ISO/IEC 19794-2 or ANSI INCITS 378 does")
    # Lengths need not agree otherwise: in NIST's own samples, some are a byte out.
    if length > len(data):
        raise ValueError("it is truncated")
    if not views or not all(all(view.pixels_per_cm) for view in views):
        raise ValueError("its header gives no finger or no resolution, so it is not a standard one")
    return views


def _read_first_edition(record: io.BytesIO) -> tuple[int, list[View]]:
    """ANSI's length has two bytes, or two zeros and then four; ISO's has four."""
    high, low = fields(record, _PRODUCT)
    is_long_ansi, is_short_ansi = not high and low < 24, high >= 26
    if is_short_ansi:
        length = high
        take(record, _PRODUCT.size - _U16.size)
    elif is_long_ansi:
        length = low << 16 | fields(record, _U16)[0]
        take(record, _PRODUCT.size)
    else:
        length = high << 16 | low
    turn = _ANSI_TURN if is_short_ansi or is_long_ansi else ISO_TURN
    _, width, height, across, down, count = fields(record, _HEADER)
    views = []
    for _ in range(count):
        position, codes, quality, number = fields(record, _VIEW)
        found, impression = _read_minutiae(record, number, turn), _FIRST_IMPRESSIONS.get(codes & 15)
        views.append(
            View(found, (width, height), (across, down), position, impression, _graded(quality))
        )
    return length, views


def _is_iso_2011(data: bytes) -> bool:
    """ANSI's second edition begins alike, but has no view's length after its header."""
    start = len(_SECOND_EDITION) + _HEADER_2011.size
    first_view = int.from_bytes(data[start : start + _U32.size], "big")
    return _CAPTURE_2011.size + _VIEW_2011.size < first_view < MOST_BYTES and data[start - 1] < 2


def _read_view_2011(record: io.BytesIO, certified: bool) -> View:
    *_, blocks = fields(record, _CAPTURE_2011)
    qualities = [fields(record, _QUALITY_2011)[0] for _ in range(blocks)]
    if certified:
        take(record, fields(record, _U8)[0] * _CERTIFICATE_BYTES)
    position, _, across, down, code, width, height, layout, number = fields(record, _VIEW_2011)
    if layout >> 4 not in (5, 6):
        raise ValueError(f"a minutia has 5 or 6 bytes, not {layout >> 4}")
    found = _read_minutiae(record, number, ISO_TURN, with_quality=layout >> 4 == 6)
    quality = _graded(qualities[0]) if qualities else None
    impression = _IMPRESSIONS_2011.get(code)
    return View(found, (width, height), (across, down), position, impression, quality)


def _read_view_2009(record: io.BytesIO) -> View:
    position, _, code, quality, width, height, across, down, number = fields(record, _VIEW_2009)
    found = _read_minutiae(record, number, _ANSI_TURN)
    impression = (_FIRST_IMPRESSIONS | _IMPRESSIONS_2011).get(code)
    return View(found, (width, height), (across, down), position, impression, _graded(quality))


def _read_minutiae(
    record: io.BytesIO, number: int, turn: int, with_quality: bool = True
) -> tuple[Minutia, ...]:
    found = []
    for _ in range(number):
        x, y, steps = fields(record, _MINUTIA)
        quality = _graded(fields(record, _U8)[0]) if with_quality else None
        if x >> 14 >= len(_TYPES) or steps > turn:
            raise ValueError("a minutia has a type or a direction that the standard does not")
        direction, kind = steps % turn * 360 / turn, _TYPES[x >> 14]
        found.append(Minutia(x & LONGEST_SIDE, y & LONGEST_SIDE, direction, kind, quality))
    record.read(fields(record, _U16)[0])  # extended data, which may end early and lose no minutia
    return tuple(found)


def _graded(quality: int) -> int | None:
    """The first editions say nothing with 0, and the later ones with 254 or 255."""
    return quality if 1 <= quality <= 100 else None
