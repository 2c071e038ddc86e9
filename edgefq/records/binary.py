"""Reading the fields of a binary record, which may be damaged."""

import io
import struct
from typing import Any


def fields(record: io.BytesIO, layout: struct.Struct) -> tuple[Any, ...]:
    return layout.unpack(take(record, layout.size))


def take(record: io.BytesIO, count: int) -> bytes:
    if count < 0:
        raise ValueError("a length in it is damaged")
    if len(data := record.read(count)) < count:
        raise ValueError("it is truncated")
    return data
