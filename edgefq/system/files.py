"""Writing files whole or not at all. They are private, as fingerprints are."""

import errno
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import cv2
import numpy as np

from ..errors import ArgumentError
from .scratch import PREFIX, hold, scratch_folder, sweep


def encode_image(pixels: np.ndarray, suffix: str) -> bytes:
    """Grey or RGB pixels, in the format that the suffix names."""
    return cv2.imencode(suffix, pixels[..., ::-1] if pixels.ndim == 3 else pixels)[1].tobytes()


def write_image(path: Path, pixels: np.ndarray) -> None:
    write_atomically(path, encode_image(pixels, path.suffix))


def write_atomically(path: Path, content: bytes, replace: bool = True) -> None:
    check_output(path, ())
    if not _write_unnamed(_place(path), content, replace):
        with new_file(path, replace) as partial:
            partial.write_bytes(content)


@contextmanager
def new_file(path: Path, replace: bool = True) -> Iterator[Path]:
    """A path to write to, which then becomes `path`."""
    check_output(path, ())
    with scratch_folder((place := _place(path)).parent) as scratch:
        (partial := scratch / f"partial{path.suffix}").touch(0o600)
        yield partial
        partial.chmod(0o600)
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        if not replace and place.exists():
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
        partial.replace(place)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A folder to fill, which then appears at `path`."""
    check_empty(path)
    with scratch_folder((place := _place(path)).parent) as scratch:
        (partial := scratch / "partial").mkdir()
        yield partial
        partial.replace(place)


def check_empty(folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and next(folder.iterdir(), None) is None):
        raise ArgumentError(f"{folder} is not empty, and is never written over")


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    if path.exists() and not path.is_file():
        raise ArgumentError(f"{path} is a folder or a device: name a file")
    if path.exists() and any(os.path.exists(each) and path.samefile(each) for each in inputs):  # noqa: PTH110
        raise ArgumentError(f"{path} is an input, which is never written over")


def _place(path: Path) -> Path:
    (place := path.resolve()).parent.mkdir(parents=True, exist_ok=True)
    return place


def _write_unnamed(path: Path, content: bytes, replace: bool) -> bool:
    """As a file with no name until it is whole, of which nothing can be left. Linux has these."""
    if not hasattr(os, "O_TMPFILE"):
        return False
    sweep(path.parent)
    with ExitStack() as stack:
        try:
            stack.callback(os.close, own := os.open("/proc/self/fd", os.O_RDONLY))
            descriptor = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o600)
        except OSError:  # as on FAT and NFS
            return False
        file = stack.enter_context(os.fdopen(descriptor, "wb"))
        file.write(content)
        file.flush()
        os.fsync(descriptor)
        if replace and path.exists():  # a link cannot take a name that is in use
            with suppress(OSError):
                hold(descriptor)
            spare = path.with_name(PREFIX + secrets.token_hex(4))
            stack.callback(spare.unlink, missing_ok=True)
            os.link(str(descriptor), spare, src_dir_fd=own)
            spare.replace(path)
        else:
            os.link(str(descriptor), path, src_dir_fd=own)
    return True
