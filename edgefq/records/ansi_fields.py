"""The traditional encoding of ANSI/NIST-ITL: a file of records, and a record of fields."""

import re
from collections.abc import Iterator, Mapping
from itertools import count

SIGNATURE = re.compile(rb"0?1\.0*1:")
BINARY_TYPES = range(3, 9)
HEADER, CONTENT, DATA = 1, 3, 999
# What ends a record, and what parts fields, their subfields, and the items of those.
_END, _FIELD, SUBFIELD, ITEM = b"\x1c", b"\x1d", b"\x1e", b"\x1f"
_MOST_RECORDS, _MOST_FIELDS, _MOST_SUBFIELDS = 1000, 1000, 1000

_LENGTH = re.compile(rb"(\d{1,2})\.0{0,8}1:(\d{1,10})[\x1c\x1d]")
_TAG = re.compile(rb"\d{1,2}\.(\d{1,9}):")
_BINARY_LENGTH_BYTES = 4


class Fields:
    """Of a tagged record. A field that is missing reads as empty."""

    def __init__(self, record: bytes, kind: int) -> None:
        self._kind = kind
        self._values: dict[int, bytes] = {}
        start, last = 0, len(record) - 1
        for _ in range(_MOST_FIELDS):
            if not (tag := _TAG.match(record, start)):
                break
            end = -1 if (number := int(tag[1])) == DATA else record.find(_FIELD, start)
            self._values.setdefault(number, record[tag.end() : last if end < 0 else end])
            if not 0 < (start := end + 1) < last:
                return
        raise ValueError(f"the fields of a type-{kind} record are damaged, or over {_MOST_FIELDS}")

    def __getitem__(self, field: int) -> bytes:
        return self._values.get(field, b"")

    def rows(self, field: int) -> list[list[bytes]]:
        """The items of each subfield."""
        rows = self[field].split(SUBFIELD, _MOST_SUBFIELDS)
        return [row.split(ITEM, _MOST_SUBFIELDS) for row in rows if row]

    def number(self, field: int, default: int | None = None) -> int:
        """The field's first item."""
        if not (rows := self.rows(field)) and default is not None:
            return default
        return self.whole(field, rows[0][0] if rows else b"")

    def whole(self, field: int, item: bytes) -> int:
        if not re.fullmatch(rb" *-?\d{1,9} *", item):
            raise ValueError(f"its field {self._kind}.{field:03} is missing or not a number")
        return int(item)


def split_records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each record with its type, the header first."""
    yield HEADER, (header := _record_at(data, 0, HEADER))
    fields, start = Fields(header, HEADER), len(header)
    if len(listed := fields.rows(CONTENT)) > _MOST_RECORDS:
        raise ValueError(f"it holds over {_MOST_RECORDS} records")
    for kind, *_ in listed[1:]:
        record = _record_at(data, start, number := fields.whole(CONTENT, kind))
        yield number, record
        start += len(record)


def _record_at(data: bytes, start: int, kind: int) -> bytes:
    if kind in BINARY_TYPES:
        least = _BINARY_LENGTH_BYTES
        length = int.from_bytes(data[start : start + least], "big")
    elif (tag := _LENGTH.match(data, start)) and int(tag[1]) == kind:
        least, length = len(tag[0]), int(tag[2])
    elif _END not in data[start:]:
        raise ValueError("it is truncated")
    else:
        raise ValueError(f"no type-{kind} record begins where its header says")
    if start + max(length, least) > len(data):
        raise ValueError("it is truncated")
    record = data[start : start + length]
    if length < least or not (kind in BINARY_TYPES or record.endswith(_END)):
        raise ValueError(f"the length of a type-{kind} record is wrong")
    return record


def tagged_record(kind: int, fields: Mapping[int, bytes | str | int]) -> bytes:
    """The fields in order, behind the length, which counts its own digits."""
    values = {n: x if isinstance(x, bytes) else str(x).encode() for n, x in sorted(fields.items())}
    rest = b"".join(b"%b%d.%03d:%b" % (_FIELD, kind, *each) for each in values.items()) + _END
    tag = b"%d.001:" % kind
    known = len(tag) + len(rest)
    length = next(known + digits for digits in count(1) if len(str(known + digits)) == digits)
    return b"%b%d%b" % (tag, length, rest)
