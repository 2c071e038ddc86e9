"""Pairs of impressions, drawn at a crop's size and scale with the truth about each pixel."""

import math
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from edgefq.runtime.contract import CELL, CROP_SHAPE

from ..fingers import Fingers
from ..loop import Batch
from ..run import Run
from ..synth.captures import Capture, field_print, phone_photo
from ..synth.contact import live_scan
from ..synth.draw import Draw, Shape, to_bytes

# How each kind is captured, its usual turn from upright, and a power that makes harm rarer.
_KINDS = (
    (phone_photo, 0.13, 2.2),
    (field_print, 0.2, 1.2),
    (partial(field_print, sensor=live_scan), 0.2, 1.2),
)
_PHOTO_SHARES = (0.3, 0.54)  # of the first and second impressions; unequal, so that some pairs mix
_LIVE_SCAN_SHARE = 0.4  # of the prints
_REAL_SHARE = 0.22
_TURNED_SHARE = 0.15  # pairs at any angle, from which the network learns which way is up
_WINDOW = 13


def draw_pairs(
    run: Run, fingers: Fingers, index: int, pairs: int, batches: int = 1, shape: Shape = CROP_SHAPE
) -> list[Batch]:
    """Each batch holds the first impression of all its fingers, then the second.

    Drawing several batches at once gives a GPU enough work for each launch.
    """
    rng = np.random.default_rng(run.seed_for("pairs", index))
    picks = [fingers.pick(rng, pairs, _REAL_SHARE, run.device) for _ in range(batches)]
    planes, identities = (torch.cat(each) for each in zip(*picks, strict=True))
    count = len(planes)
    per_pair = Draw(int(rng.integers(2**62)), count, (1, 1), run.device)
    turn = per_pair.angle() * per_pair.chance(_TURNED_SHARE)

    kinds = _mixed_kinds(rng, count)
    by_kind = np.argsort(kinds, kind="stable")
    parts = []
    for kind in np.unique(kinds):
        rows = torch.from_numpy(by_kind[kinds[by_kind] == kind] % count)
        rows = rows.to(run.device, non_blocking=True)
        part = _impressions(int(rng.integers(2**62)), kind, planes[rows], turn[rows], shape)
        parts.append(part | {"identities": identities[rows]})
    joined = {name: torch.cat([part[name] for part in parts]) for name in parts[0]}
    places = torch.from_numpy(by_kind.argsort()).to(run.device, non_blocking=True)
    return [
        {name: values[rows.flatten()] for name, values in joined.items()}
        for rows in places.view(2, batches, pairs).unbind(1)
    ]


def mirrored(batch: Batch) -> Batch:
    """The same impressions of each finger's mirror image, which is another finger."""
    maps = {name: batch[name].flip(3) for name in ("truth", "cell_places", "cell_inside")}
    return batch | maps | {"planes": batch["planes"].flip(2), "turn": -batch["turn"]}


def _mixed_kinds(rng: np.random.Generator, pairs: int) -> np.ndarray:
    """Rows of `_KINDS`, always in the same numbers, since a GPU plans anew for each shape."""
    order = rng.permutation(pairs)
    is_print = np.concatenate([order >= share * pairs for share in _PHOTO_SHARES])
    prints = int(is_print.sum())
    kinds = is_print.astype(int)
    kinds[is_print] += rng.permutation(prints) < _LIVE_SCAN_SHARE * prints
    return kinds


def captured(draw: Draw, kind: int, fingers: Tensor, turn: Tensor) -> tuple[Capture, Tensor]:
    """A photo (kind 0), an inked print or a live scan of each finger, and how it is turned."""
    capture, usual_turn, care = _KINDS[kind]
    turn = turn + draw.normal(usual_turn) * (1 + draw.chance(0.3))
    # Real prints, which do not fill their planes, come with harm of their own.
    harm = draw.uniform() ** care * (0.55 + 0.45 * fingers[:, 2:, :1, :1])
    return capture(draw, fingers, turn, math.exp(draw.shared.normal(0, 0.04)), harm), turn


def _impressions(seed: int, kind: int, fingers: Tensor, turn: Tensor, shape: Shape) -> Batch:
    made, turn = captured(Draw(seed, len(fingers), shape, fingers.device), kind, fingers, turn)
    centres = np.s_[..., CELL // 2 :: CELL, CELL // 2 :: CELL]
    return {
        "planes": ridge_planes(made.gray, made.mask),
        "truth": made.truth,
        "trust": made.trust.flatten(),
        "cell_places": torch.cat([made.place.x[centres], made.place.y[centres]], 1),
        "cell_inside": made.inside[centres],
        "turn": turn.flatten(),
    }


def ridge_planes(gray: Tensor, mask: Tensor) -> Tensor:
    """What the SDK's kernel of this name gives, to within a level, without leaving the device."""
    levels = to_bytes(gray) * mask
    mean_level = levels.sum((2, 3), True) / mask.sum((2, 3), True).clamp(min=1)
    centred = (levels - mean_level) * mask  # or squares would lose their last digits
    sums = torch.cat([mask.float(), centred, centred.square()], 1)
    for window, margin in (((_WINDOW, 1), (_WINDOW // 2, 0)), ((1, _WINDOW), (0, _WINDOW // 2))):
        sums = F.avg_pool2d(sums, window, 1, margin, divisor_override=1)
    mean, square = (sums[:, 1:] / sums[:, :1].clamp(min=1)).split(1, 1)
    deviations = mask * (centred - mean) * ((square - mean.square()).clamp(min=0) + 1).rsqrt()
    return torch.cat([to_bytes(128 + 48 * deviations), levels], 1).permute(0, 2, 3, 1).contiguous()
