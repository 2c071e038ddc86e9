"""A finger that a `Capture` has kept."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from .pipeline import Located
from .results import Finger


class FingerName(str, Enum):
    """In the order of ISO/IEC 19794's position codes."""

    RIGHT_THUMB = "RIGHT_THUMB"
    RIGHT_INDEX = "RIGHT_INDEX"
    RIGHT_MIDDLE = "RIGHT_MIDDLE"
    RIGHT_RING = "RIGHT_RING"
    RIGHT_LITTLE = "RIGHT_LITTLE"
    LEFT_THUMB = "LEFT_THUMB"
    LEFT_INDEX = "LEFT_INDEX"
    LEFT_MIDDLE = "LEFT_MIDDLE"
    LEFT_RING = "LEFT_RING"
    LEFT_LITTLE = "LEFT_LITTLE"

    @property
    def position(self) -> int:
        return list(FingerName).index(self) + 1


@dataclass(frozen=True, eq=False)
class CapturedFinger(Finger):
    """`Matcher` and `Enhancer` take one in place of an image."""

    name: FingerName | None
    timestamp: float  # of its frame
    _located: Located = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        name = self.name and self.name.value
        return super().to_dict() | {"name": name, "timestamp": round(self.timestamp, 3)}
