"""Looks at a frame: is it a contact print, and if not, where are its fingertips?"""

from functools import lru_cache

import numpy as np

from .. import _kernels
from ..images.frame import Frame
from ..runtime import Runtime
from ..runtime.bundle import Bundle
from .crop import Tip
from .thumbnail import thumbnail, thumbnail_scale

# In the order in which the kernels take them.
TRACING_LEVELS = (
    "least_confidence",
    "least_spine_area",
    "crease_margin",
    "hint_odds",
    "small_finger",
)
_LEAST_ZOOM = 1.2  # for a closer look to be worth taking


class FinderView:
    """The finder's view of one frame."""

    def __init__(self, runtime: Runtime, frame: Frame, picture: np.ndarray | None = None) -> None:
        """`picture` is the frame's thumbnail, where that has been made."""
        self._runtime, self._frame = runtime, frame
        (outputs,) = runtime.run("finder", [thumbnail(frame) if picture is None else picture])
        self._unsure_odds, levels = _levels(runtime.bundle)
        self.contact_odds = float(outputs["contact"])
        self.is_contact = self.contact_odds >= 0
        # A dark print on a grey ground looks much like a photo.
        self.may_be_contact = self.contact_odds >= self._unsure_odds
        self._maps = (outputs["regions"], outputs["poses"], thumbnail_scale(frame.size), levels)

    def is_contact_close_up(self, close_up: Frame | None) -> bool:
        """Ridges blur into a skin-like shape in a large frame's thumbnail, but not in a part's."""
        if close_up is None:
            return False
        odds = FinderView(self._runtime, close_up).contact_odds
        return odds >= max(0, self._unsure_odds - self.contact_odds)

    def tips(self) -> list[Tip]:
        """From left to right, as seen with the fingers pointing up."""
        return self._tips_seen_closer() or self.traced_tips()

    def traced_tips(self) -> list[Tip]:
        return [Tip(*fields) for fields in _kernels.trace_tips(self._frame, self._maps)]

    def _tips_seen_closer(self) -> list[Tip]:
        """Looks again at the part of the frame around small fingertips, if that enlarges them."""
        if not (small := _kernels.small_tips(self._frame.size, self._maps)):
            return []
        part, corner = self._frame.part(*small)
        if thumbnail_scale(part.size) <= _LEAST_ZOOM * thumbnail_scale(self._frame.size):
            return []
        return [tip.shifted(corner) for tip in FinderView(self._runtime, part).traced_tips()]


@lru_cache(maxsize=8)
def _levels(bundle: Bundle) -> tuple[float, tuple[float, ...]]:
    tracing = tuple(bundle.threshold("finder", name) for name in TRACING_LEVELS)
    return bundle.threshold("finder", "unsure_contact_odds"), tracing
