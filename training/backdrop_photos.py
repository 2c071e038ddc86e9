"""Photos without people, before which generated hands are shown."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from edgefq.errors import ArgumentError
from edgefq.evaluation.datasets import image_files
from edgefq.images import read_frame

from .synth.backdrops import PHOTO_SHAPE

_MOST_PHOTOS = 2000  # which take 2.4 GB


def backdrop_files(folder: Path | None) -> tuple[Path, ...]:
    if folder is None:
        return ()
    if not folder.is_dir() or not (files := image_files(folder)):
        raise ArgumentError(f"{folder} is not a folder of photos")
    if len(files) > _MOST_PHOTOS:
        raise ArgumentError(f"{folder} has {len(files)} photos, and the limit is {_MOST_PHOTOS}")
    return tuple(files)


def backdrop_photos(files: tuple[Path, ...], device: torch.device) -> Tensor | None:
    if not files:
        return None
    return torch.from_numpy(np.stack([_landscape(path) for path in files])).to(device).movedim(3, 1)


def _landscape(path: Path) -> np.ndarray:
    rgb = read_frame(path).rgb()
    if rgb.shape[0] > rgb.shape[1]:
        rgb = cv2.transpose(rgb)
    return cv2.resize(rgb, PHOTO_SHAPE[::-1], interpolation=cv2.INTER_AREA)
