"""Writing files whole or not at all."""

import tempfile
from pathlib import Path

import cv2
import numpy as np

from .errors import ArgumentError


def write_image(path: Path, pixels: np.ndarray) -> None:
    """Grey or RGB pixels, in the format that the suffix names."""
    try:
        encoded = cv2.imencode(path.suffix, pixels[..., ::-1] if pixels.ndim == 3 else pixels)[1]
    except cv2.error:
        raise ArgumentError(f"cannot write {path}: end its name with .png, .jpg or .tif") from None
    write_atomically(path, encoded.tobytes())


def write_atomically(path: Path, content: bytes) -> None:
    """The file is readable by its owner alone, since it may show a fingerprint."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".edgefq-", delete=False) as file:
        partial = Path(file.name)
        try:
            file.write(content)
            file.close()
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
