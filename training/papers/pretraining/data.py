"""Section 3.1: generated and real prints, with their ground truth, and the sets made of them."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from edgefq.errors import ArgumentError
from edgefq.evaluation.datasets import LabelledImage, read_dataset
from edgefq.fingers.crop import PRINT_ZOOM, REFERENCE_DPI
from edgefq.fingers.prints import crop_print
from edgefq.images import read_frame
from edgefq.images.formats import has_image_suffix
from edgefq.images.region import Pose, Region, corners

from ...fingers import real_master, training_images
from ...progress import progress
from ...run import Run
from ...synth.contact import clean_ink, contact_print, live_scan
from ...synth.draw import Draw, sample, to_bytes
from ...synth.masters import masters
from ...synth.placement import pressed
from .prints import Prints
from .settings import Canvas

GENERATED = "generated"
_IMPRESSIONS = 4
_MASTERS_A_BATCH = 4
_VALIDATION_SHARE, _TEST_SHARE = 0.1, 0.25

TestSet = list[list[LabelledImage]]  # the images of each sensor


@dataclass(frozen=True)
class Sources:
    fingers: int  # how many to generate for training and validation
    training: list[LabelledImage]
    within: dict[str, TestSet]  # other subjects from the sensor that `training` is from
    across: dict[str, TestSet]

    def learning_sets(self, run: Run, canvas: Canvas) -> tuple[Prints, Prints]:
        """Training and validation prints, which share no subject."""
        parts = [generated_prints(run, "training", self.fingers, canvas)]
        if self.training:
            parts.append(_real_prints(self.training, canvas, with_truth=True))
        rng = np.random.default_rng(run.seed_for("split"))
        return Prints.join(parts).to(run.device).split(rng, _VALIDATION_SHARE)

    def test_sets(self, run: Run, canvas: Canvas) -> dict[str, Prints]:
        sets = {GENERATED: generated_prints(run, "test", round(_TEST_SHARE * self.fingers), canvas)}
        for name, sensors in (self.within | self.across).items():
            sets[name] = Prints.join([_real_prints(each, canvas, False) for each in sensors])
        return {name: prints.to(run.device) for name, prints in sets.items()}


def read_sources(fingers: int, prints: Path | None, tests: list[Path]) -> Sources:
    """Rows of `prints` whose split is test make a test set in the training domain."""
    images = read_dataset(prints) if prints else []
    held = [image for image in images if image.split == "test"]
    within = {f"{_name(prints)}, test split": [held]} if prints and held else {}
    across: dict[str, TestSet] = {}
    for source in tests:
        name = _name(source)
        while name in (GENERATED, *within, *across):
            name += "+"
        across[name] = [read_dataset(each) for each in _sensor_sets(source) or [source]]
    for name, sensors in (within | across).items():
        if not any(1 < len({image.finger for image in each}) < len(each) for each in sensors):
            raise ArgumentError(f"{name} needs two images of one finger, and two fingers")
    return Sources(fingers, list(training_images(prints)), within, across)


def _sensor_sets(source: Path) -> list[Path]:
    """The outermost folders that hold a manifest or images."""
    inside = sorted(source.glob("[!.]*"))
    if any(path.name == "manifest.csv" or has_image_suffix(path) for path in inside):
        return [source]
    return [each for path in inside for each in _sensor_sets(path)]


def _name(source: Path) -> str:
    return source.resolve().name


def generated_prints(run: Run, part: str, fingers: int, canvas: Canvas) -> Prints:
    """Each master makes two fingers of one subject: itself and its mirror image."""
    batches = max(-(-fingers // (2 * _MASTERS_A_BATCH)), 1)

    def impressions(number: int) -> Tensor:
        patterns = masters(run.seed_for(f"{part} masters", number), _MASTERS_A_BATCH, run.device)
        patterns = torch.stack([patterns, patterns.flip(3)], 1).flatten(0, 1)
        shape = (canvas.size, canvas.size)
        draw = Draw(run.seed_for(part, number), len(patterns), shape, run.device)
        drawn = []
        for sensor in (contact_print, live_scan) * (_IMPRESSIONS // 2):
            place = pressed(draw, canvas.zoom, draw.normal(0.15), offset=18)
            ridges = sample(patterns, place.x, place.y)
            degraded = sensor(draw, ridges, place.inside, canvas.zoom, draw.uniform())
            drawn.append(to_bytes(torch.cat([degraded, clean_ink(ridges, place.inside)], 1)))
        return torch.stack(drawn, 1).flatten(0, 1)

    def draw_all() -> Tensor:
        made = []
        with progress(run, f"{part} prints", batches) as show:
            for number in range(batches):
                made.append(impressions(number))
                show(number + 1, "")
        return torch.cat(made)

    images = run.cached(f"{part}-{run.seed}-{batches}-{canvas.size}-{canvas.zoom:.3f}", draw_all)
    names = np.arange(len(images)) // _IMPRESSIONS
    return Prints(images, names, names // 2, np.zeros(len(names), int))


def _real_prints(images: list[LabelledImage], canvas: Canvas, with_truth: bool) -> Prints:
    planes = [_on_canvas(image, canvas, with_truth) for image in images]
    fingers, subjects = zip(*((image.finger, image.subject) for image in images), strict=True)
    return Prints(
        torch.stack(planes), np.array(fingers), np.array(subjects), np.zeros(len(images), int)
    )


def _on_canvas(image: LabelledImage, canvas: Canvas, with_truth: bool) -> Tensor:
    """Centred on the print and scaled by its ridge period, or by its dpi if none is found."""
    frame = read_frame(image.path)
    gray, (width, height) = frame.gray(), frame.size
    if with_truth:
        planes, found = real_master(image)
    elif crop := crop_print(frame, image.dpi):
        found = crop.pose
    else:
        step = (image.dpi or REFERENCE_DPI) / REFERENCE_DPI * PRINT_ZOOM
        found = Pose(((width - 1) / 2, (height - 1) / 2), (0, -1), step, (1, 1))
    pose = replace(found, up=(0, -1), step=found.step / canvas.zoom, shape=(canvas.size,) * 2)
    paper = np.uint8(np.percentile(gray, 95))
    seen = Region(gray).reduced(pose.step).view(pose)
    view = torch.from_numpy(np.where(pose.fill(corners(width, height)), seen, paper))[None]
    if not with_truth:
        return view
    places = (torch.arange(canvas.size) - (canvas.size - 1) / 2).view(1, 1, 1, -1) / canvas.zoom
    ridges, inside = sample(planes[None, 1:], places, places.mT)[0]
    return torch.cat([view, to_bytes(clean_ink(ridges, inside))[None]])
