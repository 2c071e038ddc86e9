"""One hint at a time, steady enough to read."""

from collections import Counter, deque

from ..results import Feedback

_WINDOW = 0.35  # seconds of frames that vote
_LEAST_SHOWN = 0.6
_MAJORITY = 0.6


class Guidance:
    def __init__(self) -> None:
        self._votes: deque[tuple[float, Feedback]] = deque()
        self._tally: Counter[Feedback] = Counter()
        self._shown: Feedback | None = None
        self._shown_since = 0.0

    def update(self, hint: Feedback, now: float) -> Feedback:
        self._votes.append((now, hint))
        self._tally[hint] += 1
        while self._votes[0][0] < now - _WINDOW:
            self._votes.popleft()
        votes = Counter(each for _, each in self._votes)
        leader, count = votes.most_common(1)[0]
        outvoted = count >= _MAJORITY * len(self._votes) or self._shown not in votes
        due = now - self._shown_since >= _LEAST_SHOWN and leader is not self._shown
        if self._shown is None or (outvoted and due):
            self._shown, self._shown_since = leader, now
        return self._shown

    def commonest(self) -> Feedback:
        """What most often stood in the way, once there was a finger."""
        return max(
            self._tally, key=lambda hint: (hint is not Feedback.NO_FINGER, self._tally[hint])
        )
