"""SQLite's locks on a file, held by a descriptor instead of by the process.

A process loses its POSIX locks on a file when it closes any descriptor of it, as `shutil.copy`
does. Open file description locks stay, and exclude other threads too. They are on the bytes that
SQLite locks, so other programs that use it wait for edgefq, and edgefq for them. Only Linux
offers them. Other systems get `flock`, which also belongs to a descriptor.
"""

import os
import struct
import sys
from pathlib import Path

from ..errors import GalleryError
from . import forks

if sys.platform != "win32":
    import fcntl

# As start and length. Whoever waits holds the turnstile, so that later comers cannot starve them.
_TURNSTILE, _CONTENT, _ALL = (2**30, 1), (2**30 + 2, 510), (0, 0)
_LOCKS_BYTES = sys.platform == "linux"
_FLOCK = struct.Struct("hhqqi0q")


class FileLock:
    def __init__(self, path: Path, writable: bool) -> None:
        """Only a `writable` one can be exclusive."""
        if sys.platform == "win32":
            raise GalleryError("a gallery in a file needs Unix's locks: on Windows, use PostgreSQL")
        with forks.no_fork:
            self._descriptor = os.open(path, os.O_RDWR if writable else os.O_RDONLY)
            forks.watch(self)

    def attempt(self, exclusive: bool) -> bool:
        """Whether it is now held. If not, it keeps its turn for the next attempt."""
        try:
            if _LOCKS_BYTES:
                kind = fcntl.F_WRLCK if exclusive else fcntl.F_RDLCK
                self._set(kind, _TURNSTILE)
                self._set(kind, _CONTENT)
                self._set(fcntl.F_UNLCK, _TURNSTILE)
            else:
                kind = fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH
                fcntl.flock(self._descriptor, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def read(self, start: int, length: int) -> bytes:
        return os.pread(self._descriptor, length, start)

    def release(self) -> None:
        if _LOCKS_BYTES:
            self._set(fcntl.F_UNLCK, _ALL)
        else:
            fcntl.flock(self._descriptor, fcntl.LOCK_UN)

    def close(self) -> None:
        with forks.no_fork:
            if self._descriptor >= 0:
                self.release()  # a child that is about to exec shares the descriptor
                self._drop()

    def after_fork(self) -> None:
        """Or the lock of a parent that is killed would last as long as its child."""
        if self._descriptor >= 0:
            self._drop()

    def _drop(self) -> None:
        os.close(self._descriptor)
        self._descriptor = -1

    def _set(self, kind: int, span: tuple[int, int]) -> None:
        fcntl.fcntl(self._descriptor, fcntl.F_OFD_SETLK, _FLOCK.pack(kind, os.SEEK_SET, *span, 0))
