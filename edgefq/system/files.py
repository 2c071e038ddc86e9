"""Writing files whole or not at all."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from ..errors import ArgumentError


def encode_image(pixels: np.ndarray, suffix: str) -> bytes:
    """Grey or RGB pixels, in the format that the suffix names."""
    return cv2.imencode(suffix, pixels[..., ::-1] if pixels.ndim == 3 else pixels)[1].tobytes()


def write_image(path: Path, pixels: np.ndarray) -> None:
    if not cv2.haveImageWriter(f"image{path.suffix}"):
        raise ArgumentError(f"cannot write {path}: end its name with .png, .jpg or .tif")
    write_atomically(path, encode_image(pixels, path.suffix))


def write_atomically(path: Path, content: bytes) -> None:
    with new_file(path) as partial:
        partial.write_bytes(content)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """A path to write to, which then replaces `path`. It is private, as fingerprints are."""
    check_output(path, ())
    with _beside(path) as partial:
        partial.touch(0o600)
        yield partial
        partial.chmod(0o600)
        with partial.open("rb") as file:
            os.fsync(file.fileno())
        partial.replace(path.resolve())


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A folder to fill, which then appears at `path`."""
    check_empty(path)
    with _beside(path) as partial:
        partial.mkdir()
        yield partial
        partial.replace(path.resolve())


def check_empty(folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and next(folder.iterdir(), None) is None):
        raise ArgumentError(f"{folder} is not empty, and is never written over")


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """For a command to call before its work, rather than fail after it."""
    if path.exists() and not path.is_file():
        raise ArgumentError(f"{path} is a folder or a device: name a file")
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise ArgumentError(f"{path} is an input, which is never written over")


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    parent = path.resolve().parent
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".edgefq-", dir=parent) as scratch:
        yield Path(scratch) / f"partial{path.suffix}"
