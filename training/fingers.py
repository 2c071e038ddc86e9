"""The fingers that training draws impressions of: generated masters, then any real prints."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from edgefq import _kernels
from edgefq.errors import ArgumentError
from edgefq.evaluation.datasets import LabelledImage, read_dataset
from edgefq.fingers.prints import crop_print
from edgefq.images import read_frame
from edgefq.images.region import Pose

from .progress import progress
from .run import Run
from .synth.draw import blur
from .synth.masters import MASTER_SHAPE, clarified, masters

SIBLINGS = 4  # they share a flow, so that only their minutiae tell them apart
_LEVELS = 127  # patterns from -1 to 1 are kept as int8


@dataclass(frozen=True)
class Fingers:
    generated: Tensor  # in runs of siblings
    real: Tensor  # three planes each: the print's ridges, their Gabor enhancement, and its mask
    real_identities: Tensor

    def to(self, device: torch.device) -> "Fingers":
        return Fingers(*(x.to(device) for x in (self.generated, self.real, self.real_identities)))

    def masters(self, rows: np.ndarray, device: torch.device) -> Tensor:
        return self.generated[self._indices(rows), 0].to(device) * (1 / _LEVELS)

    def _indices(self, rows: np.ndarray) -> Tensor:
        return torch.from_numpy(rows).to(self.generated.device, non_blocking=True)

    def pick(
        self, rng: np.random.Generator, count: int, real_share: float, device: torch.device
    ) -> tuple[Tensor, Tensor]:
        """Planes of ridges, clean truth and mask, with each finger's identity."""
        from_real = round(count * real_share) if len(self.real) else 0
        real = self._indices(rng.integers(max(len(self.real), 1), size=from_real))
        families = rng.integers(len(self.generated) // SIBLINGS, size=(count, 1))
        rows = SIBLINGS * families + np.arange(SIBLINGS)
        generated = self._indices(rows.ravel()[: count - from_real])
        ridges = self.generated[generated]
        clean = torch.cat([ridges, ridges, torch.full_like(ridges, _LEVELS)], 1)
        planes = torch.cat([clean, self.real[real]])
        identities = torch.cat([generated, len(self.generated) + self.real_identities[real]])
        order = self._indices(rng.permutation(count))
        return planes[order].to(device) * (1 / _LEVELS), identities[order].to(device)


def load_fingers(run: Run, count: int) -> Fingers:
    return Fingers(**run.cached("fingers", lambda: _generated(run, count) | _real(run)))


def _generated(run: Run, count: int) -> dict[str, Tensor]:
    families, batch = -(-count // SIBLINGS), 1 if run.device.type == "cpu" else 32
    bank = torch.empty(families, SIBLINGS, *MASTER_SHAPE, dtype=torch.int8)
    with progress(run, "fingers", families) as show:
        for start in range(0, families, batch):
            size = min(batch, families - start)
            made = masters(run.seed_for("masters", start), size, run.device, SIBLINGS)
            bank[start : start + size] = (made * _LEVELS).round()
            show(start + size, "")
    return {"generated": bank.view(-1, 1, *MASTER_SHAPE)}


def _real(run: Run) -> dict[str, Tensor]:
    bank = torch.empty(len(run.prints), 3, *MASTER_SHAPE, dtype=torch.int8)
    for row, image in enumerate(run.prints):
        bank[row] = (real_master(image)[0] * _LEVELS).round()
    identities = np.unique([image.finger for image in run.prints], return_inverse=True)[1]
    return {"real": bank, "real_identities": torch.from_numpy(identities)}


def real_master(image: LabelledImage) -> tuple[Tensor, Pose]:
    """A real print's ridges, their Gabor enhancement and its mask, at a master's size and scale."""
    crop = crop_print(read_frame(image.path), image.dpi)
    if crop is None:
        raise ArgumentError(f"{image.path} shows no contact print")
    crop = replace(crop, pose=replace(crop.pose, up=(0, -1), shape=MASTER_SHAPE))
    mask = cv2.erode(crop.mask, np.ones((9, 9), np.uint8))
    contrast = torch.from_numpy(_kernels.ridge_planes(crop.gray, mask)[None, None, ..., 0])
    ridges = ((128 - contrast.float()) / 68).clamp(-1, 1)
    inside = blur(torch.from_numpy(mask)[None, None].float(), 2.0).clamp(0, 1)
    return torch.cat([ridges, clarified(ridges), inside], 1)[0], crop.pose


def training_images(source: Path | None) -> tuple[LabelledImage, ...]:
    """A data set's images, without those that its manifest puts in another split than train."""
    if source is None:
        return ()
    images = tuple(image for image in read_dataset(source) if image.split in (None, "train"))
    if not images:
        raise ArgumentError(f"{source} has a split column, but no row of it says train")
    return images
