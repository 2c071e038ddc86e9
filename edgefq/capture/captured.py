"""A finger that a `Capture` has kept."""

from dataclasses import dataclass
from typing import Any

from ..results import Finger


@dataclass(frozen=True, eq=False)
class CapturedFinger(Finger):
    timestamp: float  # of its frame

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"timestamp": round(self.timestamp, 3)}
