"""Labelled crops for the quality network: two views of each probe, with maps of what it holds."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from edgefq.fingers.crop import Crop
from edgefq.matching.ridges import Ridges
from edgefq.quality.faults import Fault
from edgefq.runtime import Runtime, shared_runtime
from edgefq.runtime.contract import CELL, MAP_SHAPE

from ..fingers import Fingers
from ..run import Run
from ..shards import Shard, cached_shards
from . import maps
from .matchers import LabelMatchers, Verdict
from .non_fingers import non_fingers
from .photos import photos
from .prints import generated_prints, mated_prints, real_prints
from .probes import CPU, Group, Probe, Rng, read

MAPS = ("clarity", "sureness", "reliability", "core")
_MINUTIA_CELL = 2 * CELL
_MINUTIA_SHAPE = (MAP_SHAPE[0] // 2, MAP_SHAPE[1] // 2)
_EXAMPLES_PER_SHARD = 400
_NON_FINGER_SHARE, _PHOTO_SHARE, _REAL_SHARE = 0.47, 0.3, 0.58  # of groups, which differ in size
_BOZORTH3_SHARES = (0.45, 0.2)  # of prints and of photos; NIST's tools triple an example's cost
_GUESSED, _CONFIRMED = 0.25, 0.6  # agreement of the enhancer's ridges with the true ones

Example = dict[str, np.ndarray]  # a label that is not known is NaN


def labelled_examples(run: Run, fingers: Fingers, matching_bundle: Path, count: int) -> list[Shard]:
    """About `count` of them."""
    names = [f"examples-{start}" for start in range(0, count, _EXAMPLES_PER_SHARD)]
    return cached_shards(run, "labels", names, _ShardMaker(run, fingers, matching_bundle, count))


@dataclass(frozen=True)
class _ShardMaker:
    run: Run
    fingers: Fingers
    matching_bundle: Path
    count: int

    @cached_property
    def runtime(self) -> Runtime:
        return shared_runtime(self.matching_bundle, "cpu", threads=1)

    @cached_property
    def matchers(self) -> LabelMatchers:
        return LabelMatchers(self.runtime)

    @cached_property
    def real_pairs(self) -> list[tuple[Path, Path]]:
        return mated_prints(self.run.prints)

    def __call__(self, number: int) -> dict[str, np.ndarray]:
        rng = np.random.default_rng(self.run.seed_for("examples", number))
        wanted = min(self.count - number * _EXAMPLES_PER_SHARD, _EXAMPLES_PER_SHARD)
        examples: list[Example] = []
        while len(examples) < wanted or len({bool(x["is_finger"]) for x in examples}) < 2:
            if rng.random() < _NON_FINGER_SHARE:
                examples += [_non_finger(rng, crop) for crop in non_fingers(rng, self.runtime)]
                continue
            is_photo = rng.random() < _PHOTO_SHARE
            group = self._group(rng, is_photo)
            verdicts = self.matchers.verdicts(group, rng.random() < _BOZORTH3_SHARES[is_photo])
            examples += [
                self._example(rng, *each) for each in zip(group.probes, verdicts, strict=True)
            ]
        return {name: np.stack([each[name] for each in examples]) for name in examples[0]}

    def _group(self, rng: Rng, is_photo: bool) -> Group:
        real = bool(self.real_pairs) and rng.random() < _REAL_SHARE
        finger = self.fingers.pick(rng, 1, real, CPU)[0]
        if is_photo:
            return photos(rng, self.runtime, finger)
        if real:
            probe, mate = self.real_pairs[rng.integers(len(self.real_pairs))]
            if group := real_prints(rng, self.runtime, probe, mate):
                return group
        return generated_prints(rng, self.runtime, finger[:, 1:2] * finger[:, 2:])

    def _example(self, rng: Rng, probe: Probe, verdict: Verdict) -> Example:
        views = (probe.ridges, read(self.runtime, _cropped_again(rng, probe.ridges.crop)))
        return {
            "planes": np.stack([view.crop.planes for view in views]),
            "maps": np.stack([_maps(view, probe) for view in views]),
            "minutiae": np.stack([_minutia_counts(view.crop, verdict) for view in views]),
            "scores": np.array(verdict.scores, np.float32),
            "faults": probe.faults,
            "is_finger": np.array(True),
            "is_photo": np.array(probe.ridges.crop.kind == "photo"),
        }


def _non_finger(rng: Rng, crop: Crop) -> Example:
    return {
        "planes": np.stack([crop.planes, _cropped_again(rng, crop).planes]),
        "maps": _unknown(2, len(MAPS), *MAP_SHAPE),
        "minutiae": _unknown(2, 3, *_MINUTIA_SHAPE),
        "scores": _unknown(2),
        "faults": _unknown(len(Fault)),
        "is_finger": np.array(False),
        "is_photo": np.array(crop.kind == "photo"),
    }


def _cropped_again(rng: Rng, crop: Crop) -> Crop:
    """As it might be cropped if it came turned: a print at any angle, a tip upright."""
    pose, is_photo = crop.pose, crop.kind == "photo"
    angle = rng.normal(0, 0.1 if is_photo else 0.4)
    if not is_photo and rng.random() < 0.5:
        angle = rng.uniform(-math.pi, math.pi)
    x, y = (pose.centre + rng.normal(0, 5 * pose.step, 2)).tolist()
    step = pose.step * math.exp(rng.normal(0, 0.05))
    pose = replace(pose, centre=(x, y), up=(math.sin(angle), -math.cos(angle)), step=step)
    grown = (crop.shown - pose.centre) * rng.normal(0, 0.03) * is_photo
    return replace(crop, pose=pose, shown=crop.shown + grown)


def _maps(view: Ridges, probe: Probe) -> np.ndarray:
    """In the order of `MAPS`."""
    true, core = np.moveaxis(maps.in_crop(probe.truth, view.crop.pose), 2, 0).copy()
    agreement = maps.agreement(view.outputs["enhanced"], true)
    sureness = maps.sureness(view) * np.interp(agreement, (_GUESSED, _CONFIRMED), (0, 1))
    planes = [maps.clarity(view.crop.planes, true), sureness, view.outputs["reliability"]]
    return np.array([*planes, maps.cell_means(core)], np.float32)


def _minutia_counts(crop: Crop, verdict: Verdict) -> np.ndarray:
    """In each cell: Mindtct's genuine minutiae, its false ones, and their summed reliability."""
    if verdict.minutiae is None:
        return _unknown(3, *_MINUTIA_SHAPE)
    x, y = crop.pose.from_frame(verdict.minutiae[:, :2]).T
    reliability, genuine = verdict.minutiae[:, 2:].T
    edges = [np.arange(side + 1) * _MINUTIA_CELL for side in _MINUTIA_SHAPE]
    counts = [
        np.histogram2d(y, x, edges, weights=each)[0] for each in (genuine, 1 - genuine, reliability)
    ]
    return np.array(counts, np.float32)


def _unknown(*shape: int) -> np.ndarray:
    return np.full(shape, np.nan, np.float32)
