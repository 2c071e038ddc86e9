"""Whether the hand before a camera has gone."""

from ..results import Assessment

_GAP = 0.5  # seconds of frames without a finger; the finder misses a moving one for less
_BACKGROUND = 5.0  # seconds; a tip that stays unreadable this long may be furniture


class View:
    """It starts with a hand in it."""

    def __init__(self, now: float) -> None:
        self.has_been_empty = False
        self._empty_since: float | None = None
        self._now = self._readable_at = now

    def update(self, result: Assessment, now: float) -> None:
        self._now = now
        if has_readable_finger(result):
            self._readable_at = now
        if result.fingers:
            self._empty_since = None
        elif self._empty_since is None:
            self._empty_since = now
        elif now - self._empty_since >= _GAP:
            self.has_been_empty = True

    @property
    def is_free(self) -> bool:
        """For the next hand. Something in the background must not stop the queue for good."""
        return self.has_been_empty or self._now - self._readable_at >= _BACKGROUND


def has_readable_finger(result: Assessment) -> bool:
    return any(finger.acceptable for finger in result.fingers)
