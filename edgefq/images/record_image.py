"""An image from a record, with what the record says of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ..errors import ArgumentError
from ..records import codes
from ..records.provenance import Provenance
from ..records.stored_image import Box


@dataclass(frozen=True, eq=False)
class RecordImage:
    """One of those that `read_record` gives. It works wherever an image does."""

    pixels: np.ndarray = field(repr=False)  # uint8 grey
    position: int = codes.UNKNOWN_FINGER  # the standards' codes
    impression: int = codes.UNKNOWN_IMPRESSION
    dpi: float | None = None
    comment: str = ""
    missing: frozenset[int] = frozenset()  # fingers that were amputated or could not be printed
    segments: Mapping[int, Box] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        pixels = self.pixels
        if not (isinstance(pixels, np.ndarray) and pixels.dtype == np.uint8 and pixels.ndim == 2):
            raise ArgumentError("a record's image is a uint8 array of (height, width)")
        if other := codes.other_than_fingers(self.position, self.impression):
            raise ArgumentError(f"a RecordImage is of fingers, not {other}")

    @property
    def fingers(self) -> tuple[int, ...]:
        """The positions, 1 to 10, of those that it should show, from left to right."""
        return tuple(x for x in codes.FINGERS_AT[self.position] if x and x not in self.missing)

    @property
    def rolled(self) -> bool:
        return self.impression in codes.ALL_ROLLED

    @property
    def contactless(self) -> bool:
        return self.impression in codes.CONTACTLESS

    @property
    def redrawn(self) -> bool:
        """Whether it says so in the words of edgefq's own exports."""
        return Provenance.in_comment(self.comment).redrawn
