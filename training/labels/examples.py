"""Labelled crops for the quality network: two views of each probe, with maps of what it holds."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import torch

from edgefq import block_map
from edgefq.fingers.crop import Crop
from edgefq.images.region import Region
from edgefq.runtime.contract import CELL, MAP_SHAPE

from ..fingers import Fingers
from ..run import Run
from ..shards import Shard, cached_shards
from . import probes
from .matchers import LabelMatchers
from .probes import CPU, PROBES, Probe, Rng

MINUTIA_CELL = 2 * CELL
_MINUTIA_SHAPE = (MAP_SHAPE[0] // 2, MAP_SHAPE[1] // 2)
_GROUPS_PER_SHARD = 125
_FINGERLESS_SHARE, _PHOTO_SHARE, _REAL_SHARE = 0.03, 0.3, 0.65


def labelled_examples(run: Run, fingers: Fingers, matching_bundle: Path, count: int) -> list[Shard]:
    """About `count` of them."""
    maker = _ShardMaker(run, fingers, matching_bundle, groups=-(-count // PROBES))
    names = [f"examples-{start}" for start in range(0, maker.groups, _GROUPS_PER_SHARD)]
    return cached_shards(run, "labels", names, maker)


@dataclass(frozen=True)
class _ShardMaker:
    run: Run
    fingers: Fingers
    matching_bundle: Path
    groups: int

    @cached_property
    def matchers(self) -> LabelMatchers:
        return LabelMatchers(self.matching_bundle)

    @cached_property
    def real_pairs(self) -> list[tuple[Path, Path]]:
        """Prints with a mate, unless that is so poor that a score would say little of them."""
        by_finger, clear_blocks = defaultdict(list), {}
        for image in self.run.prints:
            by_finger[image.finger].append(image.path)
            clear_blocks[image.path] = (block_map(image.path).grades == 4).sum()
        least = np.quantile(list(clear_blocks.values()) or [0], 0.35)
        return [
            (probe, mate)
            for paths in by_finger.values()
            for probe in paths
            for mate in paths
            if probe != mate and clear_blocks[mate] >= least
        ]

    def __call__(self, number: int) -> dict[str, np.ndarray]:
        examples = []
        for group in range(self.groups)[number * _GROUPS_PER_SHARD :][:_GROUPS_PER_SHARD]:
            rng = np.random.default_rng(self.run.seed_for("examples", group))
            examples += [_example(rng, self.matchers, probe) for probe in self._probes(rng)]
        return {name: np.stack([each[name] for each in examples]) for name in examples[0]}

    def _probes(self, rng: Rng) -> Iterator[Probe]:
        if rng.random() < _FINGERLESS_SHARE:
            return probes.fingerless(rng, self.matchers)
        real = bool(self.real_pairs) and rng.random() < _REAL_SHARE
        ridges, clean, mask = self.fingers.pick(rng, 1, real, CPU)[0].split(1, 1)
        if rng.random() < _PHOTO_SHARE:
            skin = torch.lerp(ridges, clean, rng.uniform(0, 0.7))
            return probes.photos(rng, self.matchers, skin, clean * mask)
        if real:
            probe, mate = self.real_pairs[rng.integers(len(self.real_pairs))]
            if found := list(probes.real_prints(rng, self.matchers, probe, mate)):
                return iter(found)
        return probes.generated_prints(rng, self.matchers, clean * mask)


def _example(rng: Rng, matchers: LabelMatchers, probe: Probe) -> dict[str, np.ndarray]:
    views = (probe.crop, _cut_again(rng, probe))
    return {
        "planes": np.stack([crop.planes for crop in views]),
        "clarity": np.stack([_clarity(crop, probe.ridges) for crop in views]),
        "recoverable": np.stack([matchers.recoverable(crop.planes) for crop in views]),
        "minutiae": np.stack([_minutia_counts(crop, probe) for crop in views]),
        "points": np.array(probe.points, np.float32),
        "is_photo": np.array(probe.is_photo),
    }


def _cut_again(rng: Rng, probe: Probe) -> Crop:
    """As the same capture might be cut if it came turned: a print at any angle, a tip upright."""
    crop, pose = probe.crop, probe.crop.pose
    angle = rng.normal(0, 0.1 if probe.is_photo else 0.4)
    if not probe.is_photo and rng.random() < 0.5:
        angle = rng.uniform(-math.pi, math.pi)
    x, y = (pose.centre + rng.normal(0, 5 * pose.step, 2)).tolist()
    step = pose.step * math.exp(rng.normal(0, 0.04))
    pose = replace(pose, centre=(x, y), up=(math.sin(angle), -math.cos(angle)), step=step)
    grown = (crop.shown - pose.centre) * rng.normal(0, 0.03) * probe.is_photo
    return replace(crop, pose=pose, shown=crop.shown + grown)


def _minutia_counts(crop: Crop, probe: Probe) -> np.ndarray:
    """In each cell: Mindtct's genuine minutiae, its false ones, and their summed reliability."""
    x, y = crop.pose.from_frame(probe.minutiae[:, :2]).T
    edges = [np.arange(side + 1) * MINUTIA_CELL for side in _MINUTIA_SHAPE]
    weights = (probe.genuine, ~probe.genuine, probe.minutiae[:, 2])
    counts = [np.histogram2d(y, x, edges, weights=1.0 * each)[0] for each in weights]
    return np.array(counts, np.float32)


def _clarity(crop: Crop, ridges: np.ndarray) -> np.ndarray:
    """How closely each cell, with a margin around it, correlates with the true ridges."""

    def pooled(values: np.ndarray) -> np.ndarray:
        cells = cv2.resize(values, MAP_SHAPE[::-1], interpolation=cv2.INTER_AREA)
        return cv2.GaussianBlur(cells, (3, 3), 0.8)

    seen = cv2.GaussianBlur((crop.planes[..., 0].astype(np.float32) - 128) / 48, (0, 0), 0.7)
    true = Region(ridges).view(crop.pose)
    scale = np.sqrt((pooled(seen * seen) + 0.02) * (pooled(true * true) + 0.02))
    return np.abs(pooled(seen * true)) / scale
