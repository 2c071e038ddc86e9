"""Temporary folders that do not outlive their process, since they hold fingerprints.

A second process removes the folder if this one is killed. What a power cut leaves is removed by
the next process that writes beside it.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path

if sys.platform != "win32":
    import fcntl

PREFIX = ".edgefq-"
_REMOVE_AT_END_OF_INPUT = 'read -r line; rm -rf -- "$0"'


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    sweep(parent)
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix=PREFIX, dir=parent))
        if sys.platform != "win32":
            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            with suppress(OSError):  # not every file system has locks, nor every container a shell
                hold(descriptor)
            with suppress(OSError):
                janitor = stack.enter_context(_janitor(folder))
                stack.callback(janitor.kill)  # a forked child may still hold its input open
                stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield Path(folder)


def hold(descriptor: int) -> None:
    """Keeps `sweep` away for as long as the descriptor is open."""
    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


@lru_cache(maxsize=256)  # once, not for each of a folder's thousands of files
def sweep(parent: Path) -> None:
    for left in parent.glob(f"{PREFIX}????????") if sys.platform != "win32" else ():
        with suppress(OSError), ExitStack() as stack:
            if left.is_dir() and not any(left.iterdir()):  # its maker may be about to hold it
                continue
            descriptor = os.open(left, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            stack.callback(os.close, descriptor)
            hold(descriptor)
            shutil.rmtree(left) if left.is_dir() else left.unlink()


def _janitor(folder: str) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        ["/bin/sh", "-c", _REMOVE_AT_END_OF_INPUT, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # out of reach of a signal to the whole group
    )
