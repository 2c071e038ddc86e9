"""Section 3.1: prints on a square canvas, their ground truth, pairs and augmentations."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from edgefq.evaluation.datasets import LabelledImage, image_files, read_dataset
from edgefq.fingers.crop import PRINT_ZOOM, REFERENCE_DPI
from edgefq.images import read_frame
from edgefq.images.region import Pose, Region, corners

from ...fingers import real_master
from ...run import Run
from ...synth.contact import clean_ink, contact_print
from ...synth.draw import Draw, blur, rotate, sample, to_bytes
from ...synth.masters import masters
from ...synth.placement import pressed
from .settings import PAPER_SIZE, STRANGERS_PER_MATE

_IMPRESSIONS = 4
_VALIDATION_SHARE = 0.1


@dataclass(frozen=True)
class Prints:
    images: Tensor  # uint8: the print, then its clean truth where there is one
    fingers: np.ndarray
    subjects: np.ndarray
    sources: np.ndarray  # non-mated pairs stay within a source, so that its sensor is no clue

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, rows: np.ndarray) -> "Prints":
        labels = (self.fingers[rows], self.subjects[rows], self.sources[rows])
        return Prints(self.images[torch.from_numpy(rows)], *labels)

    def batch(self, rows: np.ndarray, device: torch.device) -> Tensor:
        return self.images[torch.from_numpy(rows)].to(device) / 255

    @staticmethod
    def join(parts: list["Prints"]) -> "Prints":
        def labels(name: str) -> np.ndarray:
            return np.array(
                [f"{i}/{x}" for i, part in enumerate(parts) for x in getattr(part, name)]
            )

        images = torch.cat([part.images for part in parts])
        return Prints(images, labels("fingers"), labels("subjects"), labels("sources"))

    def split(self, rng: np.random.Generator) -> tuple["Prints", "Prints"]:
        """Training and validation parts that share no subject."""
        held = []
        for source in np.unique(self.sources):
            subjects = rng.permutation(np.unique(self.subjects[self.sources == source]))
            held += list(subjects[: max(round(_VALIDATION_SHARE * len(subjects)), 2)])
        is_held = np.isin(self.subjects, held)
        return self[np.flatnonzero(~is_held)], self[np.flatnonzero(is_held)]

    def pairs(self, rng: np.random.Generator) -> np.ndarray:
        """Rows of (first, second, mated): every mated pair, and three strangers for each."""
        rows = []
        for finger in np.unique(self.fingers):
            own = np.flatnonzero(self.fingers == finger)
            others = np.flatnonzero(
                (self.sources == self.sources[own[0]]) & (self.fingers != finger)
            )
            for first, second in own[np.stack(np.triu_indices(len(own), 1), 1)]:
                strangers = rng.choice(others, STRANGERS_PER_MATE if len(others) else 0)
                rows += [(first, second, 1), *((first, other, 0) for other in strangers)]
        return np.array(rows).reshape(-1, 3)


def generated_prints(run: Run, fingers: int, size: int) -> Prints:
    zoom = PRINT_ZOOM * size / PAPER_SIZE

    def impressions(finger: int) -> Tensor:
        master = masters(run.seed_for("identity", finger), 1, run.device)
        draw = Draw(run.seed_for("impressions", finger), _IMPRESSIONS, (size, size), run.device)
        place = pressed(draw, zoom, draw.normal(0.15), offset=18)
        ridges = sample(master.expand(_IMPRESSIONS, -1, -1, -1), place.x, place.y)
        degraded = contact_print(draw, ridges, place.inside, zoom, draw.uniform())
        return to_bytes(torch.cat([degraded, clean_ink(ridges, place.inside)], 1)).cpu()

    images = run.cached(
        f"generated-{run.seed}-{fingers}-{size}",
        lambda: torch.cat([impressions(n) for n in range(fingers)]),
    )
    names = np.arange(fingers).repeat(_IMPRESSIONS)
    return Prints(images, names, names, np.zeros(len(names), int))


def real_prints(images: list[LabelledImage], size: int, with_truth: bool) -> Prints:
    canvases = [_canvas(image, size, with_truth) for image in images]
    fingers, subjects = zip(*((image.finger, image.subject) for image in images), strict=True)
    return Prints(
        torch.stack(canvases), np.array(fingers), np.array(subjects), np.zeros(len(images), int)
    )


def held_out_prints(source: Path, size: int) -> Prints:
    """One data set, or a folder that holds one for each sensor."""
    nested = source.is_dir() and not (source / "manifest.csv").exists()
    folders = sorted({path.parent for path in image_files(source)}) if nested else []
    return Prints.join(
        [real_prints(read_dataset(each), size, False) for each in folders or [source]]
    )


def _canvas(image: LabelledImage, size: int, with_truth: bool) -> Tensor:
    frame = read_frame(image.path)
    gray, (width, height) = frame.gray(), frame.size
    step = (image.dpi or REFERENCE_DPI) / REFERENCE_DPI * PAPER_SIZE / size
    pose = Pose(((width - 1) / 2, (height - 1) / 2), (0, -1), step, (size, size))
    paper = np.uint8(np.percentile(gray, 95))
    view = np.where(pose.fill(corners(width, height)), Region(gray).reduced(step).view(pose), paper)
    if not with_truth:
        return torch.from_numpy(view)[None]
    planes, master_pose = real_master(image)
    centre = master_pose.from_frame(np.array(pose.centre)).tolist()
    in_master = replace(pose, centre=tuple(centre), step=step / master_pose.step)
    truth = to_bytes(clean_ink(planes[1], planes[2])).numpy()
    truth[[0, -1]] = truth[:, [0, -1]] = 255  # a view repeats the edges
    return torch.from_numpy(np.stack([view, Region(truth).view(in_master)]))


def augmented(seed: int, images: Tensor) -> Tensor:
    """Rotation, resizing, cropping, colour jitter and Gaussian blur, each drawn for each image."""
    size = images.shape[-1]
    draw = Draw(seed, len(images), (size, size), images.device)
    scale = draw.uniform(0.7, 1.05)
    x, y = rotate(draw.x * scale, draw.y * scale, draw.uniform(-0.5, 0.5))
    shift = draw.uniform(-0.12, 0.12, channels=2) * size
    paper = images[..., :1, :1]
    moved = paper + sample(images - paper, x + shift[:, :1], y + shift[:, 1:])
    mean = moved.mean((2, 3), keepdim=True)
    jittered = (mean + (moved - mean) * draw.uniform(0.6, 1.4)) * draw.uniform(0.6, 1.4)
    sigma = draw.chance(0.5) * draw.uniform(0.1, 2) * size / PAPER_SIZE
    return blur(jittered, sigma).clamp(0, 1)
