"""One hand from frame to frame: its best pictures, and how long it has been good and still."""

from collections import deque

from .hand import Sighting

_LOST_AFTER = 0.5  # seconds of frames without the hand
_LONGEST_PAUSE = 2.0  # between frames; a longer one could hide a change of person
_JUMP, _FASTEST = 0.6, 4.0  # finger widths at once, and a second, past which it is another hand
_MOTION_WINDOW = 0.2
_JITTER, _STILL_SPEED = 0.12, 1.0
_FORGIVEN_GAP = 0.12  # seconds of poor frames that do not start the hold again
_FEWEST_GOOD_FRAMES = 3
_GAIN = 2  # points; a focus that still gains this much is worth waiting for
_SETTLING, _LONGEST_EXTRA = 0.25, 0.5


class Track:
    def __init__(self, fingers: list[Sighting]) -> None:
        self.best_frame = self.best_each = fingers
        self._recent = deque([fingers])
        self._good_since: float | None = None
        self._good_frames = 0
        self._last_good = self._gained_at = fingers[0].timestamp
        self._level = 0.0

    def is_lost(self, now: float) -> bool:
        return now - self._recent[-1][0].timestamp > _LOST_AFTER

    def continues(self, fingers: list[Sighting]) -> bool:
        last = self._recent[-1]
        seconds = fingers[0].timestamp - last[0].timestamp
        return seconds <= _LONGEST_PAUSE and _movement(last, fingers) <= _JUMP + _FASTEST * seconds

    def add(self, fingers: list[Sighting]) -> None:
        now = fingers[0].timestamp
        self._recent.append(fingers)
        while len(self._recent) > 2 and self._recent[0][0].timestamp < now - _MOTION_WINDOW:
            self._recent.popleft()
        if _lowest(fingers) > _lowest(self.best_frame):
            self.best_frame = fingers
        self.best_each = [
            new if new.rank > old.rank else old
            for old, new in zip(self.best_each, fingers, strict=True)
        ]
        level = sum(each.finger.score for each in self.best_each) / len(fingers)
        if level >= self._level + _GAIN:
            self._level, self._gained_at = level, now

        earlier = self._recent[0]
        still = _movement(earlier, fingers) <= _JITTER + _STILL_SPEED * (now - earlier[0].timestamp)
        if not (still and all(each.is_good for each in fingers)):
            self.miss(now)
            return
        if self._good_since is None:
            self._good_since, self._good_frames = now, 0
        self._good_frames += 1
        self._last_good = now

    def miss(self, now: float) -> None:
        if now - self._last_good > _FORGIVEN_GAP:
            self._good_since = None

    def progress(self, hold: float) -> float:
        held = 0 if self._good_since is None else self._last_good - self._good_since
        return min(held / (hold or 1), 1)

    def is_ready(self, now: float, hold: float) -> bool:
        if (
            self._good_since is None
            or self._last_good < now
            or self._good_frames < _FEWEST_GOOD_FRAMES
        ):
            return False
        held = now - self._good_since + 1e-9
        return held >= hold + (_LONGEST_EXTRA if now - self._gained_at < _SETTLING else 0)


def _lowest(fingers: list[Sighting]) -> tuple[bool, int]:
    return min(each.rank for each in fingers)


def _movement(before: list[Sighting], after: list[Sighting]) -> float:
    return max(first.distance(second) for first, second in zip(before, after, strict=True))
