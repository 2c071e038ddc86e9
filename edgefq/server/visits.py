"""The visits that are open, each under a name that only its client knows."""

import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from .refusals import Refusal
from .visit import Visit

_MOST_OPEN = 32


@dataclass
class _Entry:
    visit: Visit
    used_at: float
    lock: threading.Lock = field(default_factory=threading.Lock)


class Visits:
    def __init__(self, clock: Callable[[], float], idle_seconds: float) -> None:
        self._clock, self._idle_seconds = clock, idle_seconds
        self._entries: dict[str, _Entry] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, visit: Visit) -> str:
        with self._lock:
            if len(self._entries) >= _MOST_OPEN:
                raise Refusal(503, "busy", "too many captures are open", Retry_After="5")
            name = secrets.token_urlsafe(16)
            self._entries[name] = _Entry(visit, self._clock())
        return name

    @contextmanager
    def using(self, name: str) -> Iterator[tuple[Visit, float]]:
        """The visit, for this thread alone, and the time."""
        if (entry := self._entries.get(name)) is None:
            raise no_capture()
        with entry.lock:
            entry.used_at = self._clock()
            yield entry.visit, entry.used_at

    def remove(self, name: str) -> None:
        with self._lock:
            self._entries.pop(name, None)

    def forget_idle(self) -> None:
        with self._lock:
            since = self._clock() - self._idle_seconds
            self._entries = {k: each for k, each in self._entries.items() if each.used_at > since}


def no_capture() -> Refusal:
    return Refusal(404, "no_capture", "there is no such capture, or it has ended")
