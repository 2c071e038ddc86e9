"""The images of fingers in an ANSI/NIST-ITL file."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from .ansi_fields import DATA, HEADER, Fields, split_records
from .codes import UNKNOWN_FINGER
from .stored_image import Box, Coding, StoredImage, finger_images, stated_dpi

# impression type, the likeliest position, whether the resolution is the header's, width, height,
# compression
_BINARY = struct.Struct(">5xBB5x?HHB")
_BITS_AND_DPI = {3: (8, 250), 4: (8, 500), 5: (1, 250), 6: (1, 500)}
_NO_POSITION = 255
_DESCRIPTION, _TAGGED = 2, 14
_OTHERS = {9: "minutiae", 10: "faces or marks", 13: "latent prints", 15: "palms or soles"}

_RESOLUTION = 12  # of the header, in pixels a millimetre
_MISSING_ON_CARD = 84  # of the description, in the FBI's EBTS
_IMPRESSION, _WIDTH, _HEIGHT, _UNIT, _ACROSS, _DOWN = 3, 6, 7, 8, 9, 10
_COMPRESSION, _BITS, _POSITION, _JOINTS_FINGER, _JOINTS = 11, 12, 13, 14, 15
_MISSING, _COMMENT, _SEGMENTS = 18, 20, 21
_WHOLE_FINGER = 19  # a position
_NOT_PRINTED = ([b"XX"], [b"UP"])
_TIPS = ([b"FV1", b"DST"], [b"FV3", b"DST"])  # rolled and plain; the other views are of the sides


def read_record(data: bytes) -> list[StoredImage]:
    """Raises `ValueError` if it is damaged or has none."""
    return finger_images(_contents(data))


def _contents(data: bytes) -> Iterator[StoredImage | str]:
    native_dpi, missing = None, frozenset[int]()
    for kind, record in split_records(data):
        if kind == HEADER:
            with suppress(ValueError):
                per_cm = 10 * float(Fields(record, kind)[_RESOLUTION])
                native_dpi = stated_dpi(2, per_cm, per_cm)
        elif kind == _DESCRIPTION:
            with suppress(ValueError):  # each agency defines this record's fields
                missing |= _missing(Fields(record, kind), _MISSING_ON_CARD)
        elif kind in _BITS_AND_DPI:
            yield replace(_binary_image(record, kind, native_dpi), missing=missing)
        elif kind == _TAGGED:
            yield _tagged_image(Fields(record, kind), missing)
        else:
            yield _OTHERS.get(kind, f"records of type {kind}")


def _binary_image(record: bytes, kind: int, native_dpi: tuple[float, float] | None) -> StoredImage:
    if len(record) < _BINARY.size:
        raise ValueError(f"a type-{kind} record is too short")
    impression, position, is_native, width, height, compression = _BINARY.unpack_from(record)
    bits, dpi = _BITS_AND_DPI[kind]
    if bits == 1 and compression:
        raise ValueError("black-and-white images in fax compression are not read")
    return StoredImage(
        record[_BINARY.size :],
        "compressed" if compression else "packed",
        (width, height),
        UNKNOWN_FINGER if position == _NO_POSITION else position,
        impression,
        native_dpi if is_native and native_dpi else (dpi, dpi),
        bits,
        ink_is_high=bits == 1,
    )


def _tagged_image(fields: Fields, missing: frozenset[int]) -> StoredImage | str:
    if not fields[DATA]:
        return "fingers that were not printed"
    position, part = fields.number(_POSITION, UNKNOWN_FINGER), None
    if position == _WHOLE_FINGER:
        if not (tips := [row[2:] for row in fields.rows(_JOINTS) if row[:2] in _TIPS]):
            return "the sides, ends or joints of fingers"
        position = fields.number(_JOINTS_FINGER, UNKNOWN_FINGER)
        part = _box(fields, _JOINTS, tips[0])
    coding: Coding = "raw" if fields[_COMPRESSION].upper() in (b"NONE", b"0") else "compressed"
    return StoredImage(
        fields[DATA],
        coding,
        (fields.number(_WIDTH), fields.number(_HEIGHT)),
        position,
        fields.number(_IMPRESSION),
        stated_dpi(*(fields.number(each, 0) for each in (_UNIT, _ACROSS, _DOWN))),
        fields.number(_BITS, 8),
        comment=fields[_COMMENT].decode(errors="replace"),
        missing=missing | _missing(fields, _MISSING),
        segments={
            fields.whole(_SEGMENTS, finger): _box(fields, _SEGMENTS, sides)
            for finger, *sides in fields.rows(_SEGMENTS)
        },
        part=part,
    )


def _missing(fields: Fields, field: int) -> frozenset[int]:
    rows = fields.rows(field)
    return frozenset(fields.whole(field, row[0]) for row in rows if row[1:] in _NOT_PRINTED)


def _box(fields: Fields, field: int, items: list[bytes]) -> Box:
    left, right, top, bottom = (fields.whole(field, item) for item in (items + [b""] * 4)[:4])
    return left, top, right, bottom
