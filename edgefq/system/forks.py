"""A forked child inherits each lock as it was, but not the thread that would have released it."""

import os
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class _ForkGate:
    """Any number of threads may be inside. A fork waits until none is."""

    def __init__(self) -> None:
        self._reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(
                before=self._close, after_in_parent=self._open, after_in_child=self._reset
            )

    def __enter__(self) -> None:
        with self._door:
            self._inside.append(None)

    def __exit__(self, *_: object) -> None:
        self._inside.pop()
        if self._door.locked():
            self._left.set()

    def _close(self) -> None:
        self._door.acquire()
        while self._inside:
            self._left.wait()
            self._left.clear()

    def _open(self) -> None:
        self._door.release()

    def _reset(self) -> None:
        self._door, self._left = threading.Lock(), threading.Event()
        self._inside: list[None] = []


no_fork = _ForkGate()  # around a call into native code that takes locks; never nested


class cached_property(Generic[Value]):
    """As in Python 3.12. Before it, all instances of a class compute under one lock."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        return vars(instance).setdefault(self._compute.__name__, self._compute(instance))
