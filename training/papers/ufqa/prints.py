"""Stage one's data: contact prints under the six augmentations, labelled by NFIQ2 (section 4.1)."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from edgefq.evaluation.datasets import LabelledImage
from edgefq.evaluation.nbis import nfiq2
from edgefq.evaluation.peers import scanned_print
from edgefq.fingers.crop import REFERENCE_DPI
from edgefq.fingers.prints import crop_print
from edgefq.images import read_frame
from edgefq.images.frame import Frame
from edgefq.runtime.bundle import short_id
from edgefq.runtime.contract import CROP_SHAPE

from ...run import Run
from ...shards import Shard, cached_shards

_PRINTS_PER_SHARD = 32


def _blurred(gray: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return cv2.GaussianBlur(gray, (0, 0), rng.uniform(0.5, 3))


def _flipped(gray: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return cv2.flip(gray, int(rng.integers(-1, 2)))


def _rotated(gray: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    height, width = gray.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-45, 45), 1)
    return cv2.warpAffine(gray, turn, (width, height), borderValue=255)


def _cropped(gray: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    size = (gray.shape * rng.uniform(0.5, 0.9, 2)).astype(int)
    top, left = rng.integers(gray.shape - size + 1)
    return gray[top : top + size[0], left : left + size[1]].copy()


def _noisy(gray: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.normal(gray, rng.uniform(5, 50)).clip(0, 255).astype(np.uint8)


def _dropped_out(gray: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    patches = rng.random((rng.integers(8, 64),) * 2) < rng.uniform(0.05, 0.3)
    dropped = cv2.resize(patches.view(np.uint8), gray.shape[::-1], interpolation=cv2.INTER_NEAREST)
    return gray | 255 * dropped


AUGMENTATIONS: tuple[Callable[[np.ndarray, np.random.Generator], np.ndarray], ...] = (
    _blurred,
    _flipped,
    _rotated,
    _cropped,
    _noisy,
    _dropped_out,
)


def labelled_prints(run: Run) -> list[Shard]:
    starts = range(0, len(run.prints), _PRINTS_PER_SHARD)
    groups = [run.prints[start : start + _PRINTS_PER_SHARD] for start in starts]
    names = [f"nfiq2-{short_id(repr((group, run.seed)))}" for group in groups]
    return cached_shards(run, "NFIQ2", names, partial(_shard, run, groups))


def _shard(run: Run, groups: list[tuple[LabelledImage, ...]], number: int) -> dict[str, np.ndarray]:
    """Each print is brought to 500 dpi first. One that NFIQ2 refuses is left out."""
    rng = np.random.default_rng(run.seed_for("augmentations", number))
    planes, labels = [], []
    for image in groups[number]:
        if not (found := crop_print(frame := read_frame(image.path), image.dpi)):
            continue
        original = scanned_print(frame, found)
        for gray in (original, *(augment(original, rng) for augment in AUGMENTATIONS)):
            crop, label = crop_print(Frame.of(gray), REFERENCE_DPI), nfiq2(gray)
            if crop and label is not None:
                planes.append(crop.planes)
                labels.append(label)
    return {
        "planes": np.array(planes, np.uint8).reshape(-1, *CROP_SHAPE, 2),
        "labels": np.array(labels, np.float32),
    }
