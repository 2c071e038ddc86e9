"""What a caller may say about an image."""

from dataclasses import dataclass
from numbers import Real
from typing import Literal, TypedDict, get_args

from ..errors import ArgumentError, check_choice
from ..images import Color
from .names import Hand

Kind = Literal["photo", "contact"]
KindHint = Literal["auto", "photo", "contact"]

_KINDS, _HANDS = get_args(KindHint), get_args(Hand)
_DPI_RANGE = (150, 5000)


class HintOptions(TypedDict, total=False):
    """The keyword arguments of every method that takes an image."""

    color: Color | None
    kind: KindHint
    dpi: float | None
    hand: Hand | None
    mirrored: bool


@dataclass(frozen=True)
class Hints:
    color: Color | None = None
    kind: KindHint = "auto"
    dpi: float | None = None
    hand: Hand | None = None
    mirrored: bool = False  # as a front camera's preview is

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, _KINDS)
        if self.hand is not None:
            check_choice("hand", self.hand, _HANDS)
        low, high = _DPI_RANGE
        if self.dpi is not None and not (isinstance(self.dpi, Real) and low <= self.dpi <= high):
            raise ArgumentError(f"dpi must be from {low} to {high}, or left out, not {self.dpi!r}")
        if self.mirrored not in (False, True):
            raise ArgumentError(f"mirrored must be True or False, not {self.mirrored!r}")


NO_HINTS = Hints()
