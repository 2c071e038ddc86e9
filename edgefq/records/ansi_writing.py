"""An ANSI/NIST-ITL 1-2011 (update 2015) transaction of type-14 records."""

import re
import secrets
from collections.abc import Mapping, Sequence
from datetime import datetime, timezone

from ..errors import ArgumentError
from .ansi_fields import CONTENT, DATA, ITEM, SUBFIELD, tagged_record
from .codes import CONTACTLESS
from .stored_image import StoredImage

_COMPRESSIONS = {"wsq": "WSQ20", "jp2": "JP2L"}
_UNSET = "UNKNOWN"
_IMPRESSION = 3
# What the file's structure and its images decide, by type of record.
_FIXED = {1: {1, CONTENT, DATA}, 2: {1, 2, DATA}, 14: {1, 2, *range(6, 14), 20, DATA}}

AgencyFields = dict[int, dict[int, str]]  # by type of record and number


def checked_fields(given: Mapping[str, str]) -> AgencyFields:
    """From tags such as "1.004"."""
    fields: AgencyFields = {kind: {} for kind in _FIXED}
    for tag, value in given.items():
        parts = re.fullmatch(r"(1|2|14)\.(?!0+$)(\d{1,3})", tag) if isinstance(tag, str) else None
        if not parts or int(parts[2]) in _FIXED[int(parts[1])]:
            raise ArgumentError(f"{tag!r} is not a field of type 1, 2 or 14 that may be set")
        if not (isinstance(value, str) and re.fullmatch(r"[\x1e-\x7e]+", value)):
            raise ArgumentError(f"field {tag} takes printable ASCII text, not {value!r}")
        fields[int(parts[1])][int(parts[2])] = value
    if fields[14].get(_IMPRESSION) not in (None, *map(str, CONTACTLESS)):
        raise ArgumentError("field 14.003 takes only another code for contactless, such as 43")
    return fields


def write_record(images: Sequence[StoredImage], made: datetime, fields: AgencyFields) -> bytes:
    date, source = f"{made:%Y%m%d}", fields[1].get(8, _UNSET)
    listed = [(1, len(images) + 1), (2, 0), *((14, n + 1) for n in range(len(images)))]
    header: dict[int, bytes | str] = {
        2: "0502",
        CONTENT: SUBFIELD.join(b"%d%b%d" % (kind, ITEM, number) for kind, number in listed),
        4: _UNSET,  # the type of transaction
        5: date,
        7: _UNSET,  # the agency that it is for
        8: source,
        9: secrets.token_hex(10),  # the transaction's control number
        11: "00.00",  # resolutions, which only type 4 needs
        12: "00.00",
        14: f"{made.astimezone(timezone.utc):%Y%m%d%H%M%S}Z",
    }
    records = [tagged_record(1, {**header, **fields[1]}), tagged_record(2, {2: 0, **fields[2]})]
    for number, image in enumerate(images, 1):
        values = {2: number, 4: source, 5: date, **_image_fields(image, fields[14])}
        records.append(tagged_record(14, values))
    return b"".join(records)


def _image_fields(image: StoredImage, given: dict[int, str]) -> dict[int, bytes | str | int]:
    assert image.dpi
    contactless = given.get(_IMPRESSION) if image.impression in CONTACTLESS else None
    return {
        **given,
        _IMPRESSION: contactless or image.impression,
        6: image.size[0],
        7: image.size[1],
        8: 1,  # pixels an inch
        9: round(image.dpi[0]),
        10: round(image.dpi[1]),
        11: _COMPRESSIONS[image.coding],
        12: image.bits,
        13: image.position,
        **({20: image.comment} if image.comment else {}),
        DATA: image.data,
    }
