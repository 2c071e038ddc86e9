"""Crops labelled with the score that a matcher gave them against another impression."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from edgefq import _kernels
from edgefq.contract import MAP_SHAPE
from edgefq.crop import PRINT_ZOOM, Crop, Tip, crop_print, crop_tip
from edgefq.frame import Frame, read_frame
from edgefq.region import Region, convex_outline, corners

from .fingers import Fingers
from .judges import Judge
from .loop import progress
from .run import Run
from .synth.backdrops import backdrop
from .synth.contact import clean_ink, contact_print, sensed
from .synth.draw import Draw, blur, rotate, sample, step, to_bytes
from .synth.photo import fingerphoto
from .synth.placement import photographed, pressed

_CPU = torch.device("cpu")  # the matcher takes the time, so a GPU would not help
_PROBES = 8  # of each finger
_GROUPS_PER_SHARD = 250
_REAL_SHARE = 0.45
_FINGERLESS_SHARE = 0.05
_SENSORS = ((300, 300), (360, 256), (384, 384), (480, 288), (480, 400))


Shards = list[dict[str, Tensor]]


class Example(NamedTuple):
    planes: np.ndarray
    points: float
    clarity: np.ndarray  # per cell, from 0 to 1; NaN where the true ridges are not known


def labelled_shards(run: Run, name: str, fingers: Fingers, judge: Judge, count: int) -> Shards:
    """About `count` examples, in shards so that a stopped run loses little."""
    groups = range(-(-count // _PROBES))
    starts = groups[::_GROUPS_PER_SHARD]

    @cache  # it reads every real print: once for all shards, and not at all if they exist
    def labeller() -> Labeller:
        return Labeller(run, name, fingers, judge)

    def shard(start: int) -> dict[str, Tensor]:
        workers = torch.get_num_threads()
        chosen = groups[start : start + _GROUPS_PER_SHARD]
        loader = DataLoader(
            labeller(),
            None,
            sampler=chosen,
            num_workers=workers * (workers > 1),
            collate_fn=list,  # tensors from workers would each hold a file open
        )
        examples = []
        for number, group in zip(chosen, loader, strict=True):
            examples += group
            show(number + 1, "")
        planes, points, clarity = zip(*examples, strict=True)
        return {
            "planes": torch.from_numpy(np.stack(planes)),
            "points": torch.tensor(points, dtype=torch.float32),
            "clarity": torch.from_numpy(np.stack(clarity)),
        }

    with progress(run, name, len(groups)) as show:
        return [run.cached(f"{name}-{start}", partial(shard, start)) for start in starts]


class Labeller(Dataset[list[Example]]):
    """Item n is a group of probes of one finger, good and bad, with their labels."""

    def __init__(self, run: Run, name: str, fingers: Fingers, judge: Judge) -> None:
        self.run, self.name, self.fingers, self.judge = run, name, fingers, judge
        self.real_pairs = _real_pairs(run)

    def __getitem__(self, number: int) -> list[Example]:
        rng = np.random.default_rng(self.run.seed_for(self.name, number))
        master = self.fingers.masters(rng.integers(len(self.fingers.generated), size=(1, 1)), _CPU)
        real = bool(self.real_pairs) and rng.random() < _REAL_SHARE
        if rng.random() < _FINGERLESS_SHARE:
            return list(_fingerless(rng, self.judge, master))
        if rng.random() < self.judge.photo_share:
            ridges = self.fingers.pick(rng, 1, 1, _CPU)[0][:, :1] if real else master
            return list(_photos(rng, self.judge, ridges))
        if real:
            probe, mate = self.real_pairs[rng.integers(len(self.real_pairs))]
            return list(_real_prints(rng, self.judge, probe, mate))
        return list(_generated_prints(rng, self.judge, master))


def _real_pairs(run: Run) -> list[tuple[Path, Path]]:
    """Probes with a mate, unless the mate is so poor that the score would say little of them."""
    by_finger, clear_blocks = defaultdict(list), {}
    for image in run.prints:
        by_finger[image.finger].append(image.path)
        clear_blocks[image.path] = (_kernels.block_quality(_gray(image.path)) == 4).sum()
    least = np.quantile(list(clear_blocks.values()) or [0], 0.35)
    return [
        (probe, mate)
        for paths in by_finger.values()
        for probe in paths
        for mate in paths
        if probe != mate and clear_blocks[mate] >= least
    ]


def _gray(path: Path) -> np.ndarray:
    frame = read_frame(path)
    return frame.to_gray(frame.pixels)


def _draw(rng: np.random.Generator, shape: tuple[int, ...], count: int = _PROBES) -> Draw:
    return Draw(int(rng.integers(2**62)), count, (shape[0], shape[1]), _CPU)


def _arrays(levels: Tensor) -> np.ndarray:
    return to_bytes(levels)[:, 0].numpy()


def _reference(rng: np.random.Generator, master: Tensor, zoom: float, photo: bool) -> np.ndarray:
    """A flawless, centred impression, such as a careful enrolment aims for."""
    draw = _draw(rng, (round(250 * zoom), round(190 * zoom)), count=1)
    x, y = draw.x / zoom, draw.y / zoom
    inside = step(8 * (1 - (x / 88) ** 2 - (y / 118) ** 2))
    if photo:
        place = photographed(draw, zoom, draw.normal(0))
        x, y = place.x, place.y
    return _arrays(clean_ink(sample(master, x, y), inside))[0]


def _generated_prints(rng: np.random.Generator, judge: Judge, master: Tensor) -> Iterator[Example]:
    zoom = PRINT_ZOOM * math.exp(rng.normal(0, 0.09))
    draw = _draw(rng, _SENSORS[rng.integers(len(_SENSORS))])
    place = pressed(draw, zoom, draw.normal(0.18), offset=draw.uniform(10, 60))
    ridges = sample(master.expand(_PROBES, -1, -1, -1), place.x, place.y)
    lifted = step((draw.ramp() - draw.uniform(-30, 120)) / 25) * draw.chance(0.25)
    inside = place.inside * (ridges != 0) * (1 - lifted)
    grays = _arrays(contact_print(draw, ridges, inside, zoom, 1.15 * draw.uniform() ** 0.7))
    score = judge.against(_reference(rng, master, zoom, photo=False))
    for gray, truth in zip(grays, (ridges * inside)[:, 0].numpy(), strict=True):
        if crop := crop_print(Frame(gray), None):
            yield Example(crop.planes, score(crop, gray), _clarity(crop, truth))


def _real_prints(
    rng: np.random.Generator, judge: Judge, probe: Path, mate: Path
) -> Iterator[Example]:
    original = _gray(probe)
    draw = _draw(rng, original.shape)
    height, width = original.shape
    x, y = rotate(
        draw.x - draw.normal(0.12 * width), draw.y - draw.normal(0.15 * height), draw.normal(0.3)
    )
    size = draw.uniform(0.35, 0.9) * width
    inside = step((1 - (x / size) ** 2 - (y / (1.35 * size)) ** 2) * draw.log_uniform(2, 12))

    levels = torch.from_numpy(original.astype(np.float32))[None, None]
    darkest, paper = np.percentile(original, [1, 98]).tolist()
    ink = ((paper - levels) / (paper - darkest + 1)).clamp(0, 1)
    local = blur(ink, 5.0)
    ridges = ((ink - local) / (1.4 * blur((ink - local) ** 2, 6.0).abs().sqrt() + 0.03)).clamp(
        -1, 1
    )
    harm = draw.uniform()
    rescanned = sensed(draw, ink ** draw.log_uniform(0.6, 1.7) * inside, inside, PRINT_ZOOM, harm)
    repressed = contact_print(draw, ridges, inside * step(12 * local - 0.7), PRINT_ZOOM, 0.7 * harm)
    grays = [original, *_arrays(torch.lerp(rescanned, repressed, draw.chance(0.4)))[1:]]

    score = judge.against(_gray(mate))
    for gray in grays:
        if crop := crop_print(Frame(gray), None):
            yield Example(crop.planes, score(crop, gray), np.full(MAP_SHAPE, np.nan, np.float32))


def _photos(rng: np.random.Generator, judge: Judge, master: Tensor) -> Iterator[Example]:
    """Drawn large, then reduced and compressed as a camera further away would."""
    draw = _draw(rng, (480, 384))
    zoom = 1.25
    place = photographed(draw, zoom, draw.normal(0.08))
    ridges = sample(master.expand(_PROBES, -1, -1, -1), place.x, place.y)
    polarity = 2 * draw.chance(0.75) - 1
    grays = _arrays(fingerphoto(draw, ridges * polarity, place, zoom, draw.uniform() ** 2.5))
    cut = rotate(draw.x, draw.y, draw.angle())[0] > draw.uniform(-80, 150) + 1e3 * draw.chance(0.85)
    masks = _arrays(place.inside * ~cut)
    score = judge.against(_reference(rng, master, PRINT_ZOOM, photo=True))
    for gray, mask, truth in zip(grays, masks, (ridges * place.inside)[:, 0].numpy(), strict=True):
        scale = min(math.exp(rng.uniform(math.log(0.22), math.log(3))), 1)
        gray, mask, truth = (
            cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            for image in (gray, mask, truth)
        )
        if rng.random() < 0.15:  # a denoiser or a blurred upload: soft, with no noise to show it
            gray = cv2.GaussianBlur(gray, (0, 0), scale * rng.uniform(1.5, 7))
        jpeg = cv2.imencode(
            ".jpg", gray, [cv2.IMWRITE_JPEG_QUALITY, min(int(rng.integers(60, 115)), 100)]
        )[1]
        outline, centre = convex_outline(mask)
        outline = centre + (outline - centre) * rng.uniform(0.92, 1.02)
        tip = Tip(outline, tuple(centre), (0, -1), 225 * zoom * scale * rng.uniform(0.9, 1.1))
        crop = crop_tip(read_frame(jpeg.tobytes()), tip)
        yield Example(crop.planes, score(crop, gray), _clarity(crop, truth))


def _fingerless(rng: np.random.Generator, judge: Judge, master: Tensor) -> Iterator[Example]:
    """Wood, cloth, stripes and noise, in case the finder takes one for a finger."""
    draw = _draw(rng, (400, 320))
    across = rotate(draw.x, draw.y, draw.angle())[0] + draw.field(90) * draw.log_uniform(0.3, 12)
    stripes = torch.sin(across * 2 * math.pi / draw.uniform(5, 14)) * draw.chance(0.4)
    speckle = torch.lerp(draw.noise(), draw.field(rng.uniform(1.5, 6)), draw.chance(0.6))
    texture = stripes * draw.log_uniform(4, 100) + speckle * draw.log_uniform(1, 60)
    score = judge.against(_reference(rng, master, PRINT_ZOOM, photo=False))
    for gray in _arrays(backdrop(draw)[:, :1] + texture):
        crop = crop_print(Frame(gray), None) if rng.random() < 0.5 else None
        crop = crop or crop_tip(Frame(gray), Tip(corners(320, 400), (160, 200), (0, -1), 300))
        yield Example(crop.planes, score(crop, gray), np.zeros(MAP_SHAPE, np.float32))


def _clarity(crop: Crop, truth: np.ndarray) -> np.ndarray:
    """How closely each cell, with a margin around it, correlates with the true ridges."""

    def pooled(values: np.ndarray) -> np.ndarray:
        cells = cv2.resize(values, MAP_SHAPE[::-1], interpolation=cv2.INTER_AREA)
        return cv2.GaussianBlur(cells, (3, 3), 0.8)

    seen = cv2.GaussianBlur((crop.planes[..., 0].astype(np.float32) - 128) / 48, (0, 0), 0.7)
    true = Region(truth).view(crop.pose)
    scale = np.sqrt((pooled(seen * seen) + 0.02) * (pooled(true * true) + 0.02))
    return np.abs(pooled(seen * true)) / scale
