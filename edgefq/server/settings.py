"""What an operator chooses for a kiosk."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from ..capture.capture import Veto
from ..fingers.hints import KindHint
from ..fingers.names import Hand


@dataclass(frozen=True)
class Settings:
    fingers: int = 1
    hand: Hand | None = None
    kind: KindHint = "photo"
    veto: Veto | None = None
    linger: float = 7  # seconds for which a capture outlasts the last sign of its visitor
    texts: Mapping[str, str] = field(default_factory=dict)  # translations
    more_formats: Collection[str] = ()
