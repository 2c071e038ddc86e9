"""What keeps a forked child from disturbing its parent's gallery, or hanging on its locks."""

import ctypes
import os
import threading
from typing import Protocol
from weakref import WeakSet


class Inheritable(Protocol):
    def after_fork(self) -> None:
        """Runs in the child, before any of its own code."""


no_fork = threading.RLock()  # held through any step that a child must not inherit half done
_watched: WeakSet[Inheritable] = WeakSet()


def watch(inheritable: Inheritable) -> None:
    with no_fork:
        _watched.add(inheritable)


def never_close(connection: object) -> None:
    """Not even at exit: closing it in the child would roll back the parent's transaction."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(connection))


def _in_child() -> None:
    no_fork.release()
    for inheritable in list(_watched):
        inheritable.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=no_fork.acquire, after_in_parent=no_fork.release, after_in_child=_in_child
    )
