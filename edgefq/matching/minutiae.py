"""A finger's minutiae, as other systems exchange them."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import get_args, overload

from ..errors import ArgumentError, TemplateError, check_choice
from ..fingers.names import FingerName
from ..records.minutiae_record import (
    LONGEST_SIDE,
    MOST_MINUTIAE,
    Impression,
    Minutia,
    Standard,
    View,
    read_record,
    write_record,
)

_NAMES = {name.position: name for name in FingerName}


@dataclass(frozen=True)
class Minutiae:
    """A sequence of `Minutia`, with what a record says about their image."""

    # Kept out of the repr, so that logging a result does not log a fingerprint.
    points: tuple[Minutia, ...] = field(repr=False)
    size: tuple[int, int]  # the image's width and height
    pixels_per_cm: tuple[int, int]  # across and down; 197 is 500 dpi
    name: FingerName | None = None
    impression: Impression | None = None
    quality: int | None = None  # of the finger, 1 to 100

    def __len__(self) -> int:
        return len(self.points)

    def __iter__(self) -> Iterator[Minutia]:
        return iter(self.points)

    @overload
    def __getitem__(self, index: int) -> Minutia: ...

    @overload
    def __getitem__(self, index: slice) -> tuple[Minutia, ...]: ...

    def __getitem__(self, index: int | slice) -> Minutia | tuple[Minutia, ...]:
        return self.points[index]

    def to_bytes(self, standard: Standard = "iso-2005") -> bytes:
        check_choice("standard", standard, get_args(Standard))
        if len(self) > MOST_MINUTIAE:
            raise ArgumentError(f"a record holds {MOST_MINUTIAE} minutiae, not {len(self)}")
        if not all(0 <= x <= LONGEST_SIDE and 0 <= y <= LONGEST_SIDE for x, y, *_ in self):
            raise ArgumentError(f"a record holds positions from 0 to {LONGEST_SIDE} pixels")
        position = self.name.position if self.name else 0
        view = View(
            self.points, self.size, self.pixels_per_cm, position, self.impression, self.quality
        )
        try:
            return write_record(view, standard)
        except (struct.error, ValueError) as error:
            raise ArgumentError(f"a value does not fit the record: {error}") from error

    @classmethod
    def from_bytes(cls, record: bytes) -> "Minutiae":
        """The first finger of a record in any of the standards."""
        return cls.all_from_bytes(record)[0]

    @classmethod
    def all_from_bytes(cls, record: bytes) -> list["Minutiae"]:
        """Every finger and view of a record, in its order."""
        if not isinstance(record, bytes | bytearray | memoryview):
            raise ArgumentError(f"a minutiae record is bytes, not {type(record).__name__}")
        try:
            views = read_record(bytes(record))
        except ValueError as error:
            raise TemplateError(f"the minutiae record cannot be read: {error}") from error
        return [
            cls(
                x.minutiae, x.size, x.pixels_per_cm, _NAMES.get(x.position), x.impression, x.quality
            )
            for x in views
        ]
