"""Contact prints of a finger: dry, wet, partial, smudged, faint or sound."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from edgefq import Enhancer, NoFingerError, block_map
from edgefq.evaluation.datasets import LabelledImage
from edgefq.fingers.crop import PRINT_ZOOM
from edgefq.images import read_frame
from edgefq.images.frame import Frame
from edgefq.images.region import Region
from edgefq.quality.faults import Fault
from edgefq.runtime import Runtime
from edgefq.runtime.contract import CELL

from ..synth.contact import (
    clean_ink,
    contact_print,
    live_scan,
    sensed,
    under_pressure,
    written_on,
)
from ..synth.draw import Draw, blur, rotate, sample, step
from ..synth.patterns import plainly_drawn
from ..synth.placement import Placement, dragged, pressed
from . import maps
from .degradations import blotted
from .probes import (
    Group,
    Probe,
    Rng,
    as_arrays,
    as_levels,
    log_uniform,
    new_draw,
    planes_of,
    print_crop,
    read,
    whole_print,
)

PRINTS = 8  # of each finger
SENSORS = ((300, 300), (360, 256), (384, 384), (480, 288), (480, 400))
_WHOLE_PAD = (88, 118)  # the half width and half height that a flat finger prints, on a master
_WHOLE_PAD_CELLS = math.pi * math.prod(_WHOLE_PAD) / CELL**2


@dataclass(frozen=True)
class _Pressings:
    gray: Tensor
    truth: np.ndarray
    places: np.ndarray
    dry: Tensor | None  # None where nobody knows what is wrong with the skin


def generated_prints(rng: Rng, runtime: Runtime, master: Tensor) -> Group:
    zoom = PRINT_ZOOM * math.exp(rng.normal(0, 0.13))
    draw = new_draw(rng, SENSORS[rng.integers(len(SENSORS))], PRINTS)
    place = pressed(draw, zoom, draw.normal(0.25), offset=draw.uniform(10, 60))
    degradation, dry = 1.1 * draw.uniform(), draw.chance(0.5)
    place = dragged(draw, place, zoom, _slip(draw, degradation, dry))
    finger = torch.cat([master, as_levels(maps.near_core(master[0, 0].numpy()))], 1)
    ridges, core = sample(finger.expand(PRINTS, -1, -1, -1), place.x, place.y).split(1, 1)
    lifted = step((draw.ramp() - draw.uniform(-30, 120)) / 25) * draw.chance(0.2)
    inside = torch.maximum(place.inside, draw.chance(0.1)) * (ridges != 0) * (1 - lifted)
    gray = pressed_lines(draw, ridges, inside, zoom, degradation, dry)
    truth, places = planes_of(ridges * inside, core), planes_of(place.x, place.y)

    centred = new_draw(rng, (round(250 * zoom), round(190 * zoom)), count=1)
    x, y = centred.x / zoom, centred.y / zoom
    oval = step(8 * (1 - (x / _WHOLE_PAD[0]) ** 2 - (y / _WHOLE_PAD[1]) ** 2))
    (flawless,) = as_arrays(clean_ink(sample(master, x, y), oval))
    probes = _probes(rng, runtime, _Pressings(gray, truth, places, dry), flawless)
    return Group(probes, flawless, flawless, whole_print(master))


def mated_prints(images: Iterable[LabelledImage]) -> list[tuple[Path, Path]]:
    """Each print with a mate, unless that is so poor that a score would say little of the print."""
    by_finger, clear_blocks = defaultdict(list), {}
    for image in images:
        by_finger[image.finger].append(image.path)
        clear_blocks[image.path] = (block_map(image.path).grades == 4).sum()
    least = np.quantile(list(clear_blocks.values()) or [0], 0.35)
    pairs = (pair for paths in by_finger.values() for pair in permutations(paths, 2))
    return [(probe, mate) for probe, mate in pairs if clear_blocks[mate] >= least]


def real_prints(rng: Rng, runtime: Runtime, probe: Path, other: Path) -> Group | None:
    """Bozorth3's mate is the print itself, enhanced. Against another print, most of its score
    would be that one's faults, and a network would learn to mark down whatever looks real."""
    scale = math.exp(rng.normal(0, 0.09))
    original, second = (
        cv2.resize(read_frame(path).gray(), None, None, scale, scale, cv2.INTER_CUBIC)
        for path in (probe, other)
    )
    if not (crop := print_crop(runtime, original)):
        return None
    try:
        enhanced = Enhancer(runtime).enhance(crop)
    except NoFingerError:
        return None
    pressings = _pressed_again(rng, original, enhanced, scale)
    return Group(_probes(rng, runtime, pressings, enhanced), second, enhanced, enhanced)


def _pressed_again(
    rng: Rng, original: np.ndarray, enhanced: np.ndarray, scale: float
) -> _Pressings:
    """Parts of a real print as other sensors would give them. The first stays as it is."""
    draw, zoom = new_draw(rng, original.shape, PRINTS), PRINT_ZOOM * scale
    height, width = original.shape
    x, y = draw.x - draw.normal(0.1 * width), draw.y - draw.normal(0.15 * height)
    (x, y), size = rotate(x, y, draw.normal(0.3)), draw.uniform(85, 190) * scale
    inside = step((1 - (x / size) ** 2 - (y / (1.35 * size)) ** 2) * draw.log_uniform(2, 12))

    darkest, paper = np.percentile(original, [1, 98]).tolist()
    ink = ((paper - as_levels(original)) / (paper - darkest + 1)).clamp(0, 1)
    clean = (blur(as_levels(enhanced), 5.0) - as_levels(enhanced)) * (2 / 255)
    core = as_levels(maps.near_core(clean[0, 0].numpy(), zoom))
    degradation, dry = draw.uniform(), None
    place = Placement(draw.x.expand_as(inside), draw.y.expand_as(inside), inside, torch.zeros(1))
    if rng.random() < 0.25:
        gray = sensed(draw, ink ** draw.log_uniform(0.4, 2.5) * inside, inside, zoom, degradation)
    else:
        local, dry = blur(ink, 5.0), draw.chance(0.5)
        ridges = (ink - local) / (1.4 * blur((ink - local) ** 2, 6.0).abs().sqrt() + 0.03)
        slip = zoom * _slip(draw, degradation, dry)
        slip[0] = 0
        place = dragged(draw, place, zoom, slip)
        finger = torch.cat([ridges.clamp(-1, 1), clean, core, local], 1).expand(PRINTS, -1, -1, -1)
        ridges, clean, core, local = sample(finger, place.x, place.y).split(1, 1)
        sensor = under_pressure if rng.random() < 0.6 else live_scan
        tidied = torch.lerp(ridges, clean, draw.uniform(0, 0.8))
        gray = sensor(draw, tidied, inside * step(12 * local - 0.7), zoom, degradation, dry)
    gray[:1], inside[:1] = as_levels(original), 1

    places = planes_of(place.x / PRINT_ZOOM, place.y / PRINT_ZOOM)
    return _Pressings(gray, planes_of(clean * inside, core), places, dry)


def pressed_lines(
    draw: Draw,
    lines: Tensor,
    inside: Tensor,
    zoom: float,
    degradation: Tensor,
    dry: Tensor | None = None,
) -> Tensor:
    """Fingers and mere patterns both come this way, or the look alone would tell them apart."""
    way = draw.shared.random()
    if way < 0.1:
        return plainly_drawn(draw, lines, inside)
    sensor = under_pressure if way < 0.55 else live_scan if way < 0.85 else contact_print
    return written_on(draw, sensor(draw, lines, inside, zoom, degradation, dry), zoom, share=0.04)


def _slip(draw: Draw, degradation: Tensor, dry: Tensor) -> Tensor:
    """A print that looks wet was pressed hard, so its skin grips and is dragged further."""
    force = (0.5 + degradation * (0.5 - dry)).clamp(min=0)
    return force * draw.uniform(1, 8)


def _probes(rng: Rng, runtime: Runtime, made: _Pressings, flawless: np.ndarray) -> list[Probe]:
    if not (ideal := print_crop(runtime, flawless)):
        return []
    ideal_density = maps.readable(read(runtime, ideal))[ideal.cells].mean()
    probes = []
    for row, whole in enumerate(as_arrays(made.gray)):
        window = _sensor_window(rng, whole.shape)
        sound, truth, places = (
            x[window].copy() for x in (whole, made.truth[row], made.places[row])
        )
        gray = _smudged(rng, sound)
        smudge = (gray != sound).astype(np.float32)
        gray = _faded(rng, gray) if rng.random() < 0.05 else gray
        if not (crop := print_crop(runtime, gray)):
            continue
        found = read(runtime, crop)
        touching = maps.cell_means(maps.in_crop(Region(abs(truth[..., 0])), crop.pose)) > 0.15
        touching &= maps.cell_means(crop.planes[..., 1]) > 0
        hidden = touching & (maps.cell_means(maps.in_crop(Region(smudge), crop.pose)) > 0.5)
        shown = touching & ~hidden
        faults = np.zeros(len(Fault), np.float32)
        faults[Fault.PARTIAL] = 1 - touching.sum() / _WHOLE_PAD_CELLS
        faults[Fault.OBSCURED] = hidden.sum() / max(int(touching.sum()), 1)
        if made.dry is None:
            faults[[Fault.DRY, Fault.WET]] = np.nan
        elif shown.any():
            kept = maps.readable(found)[shown].mean() / (ideal_density + 1e-3)
            faults[Fault.DRY if made.dry[row] else Fault.WET] = 1 - kept
        probes.append(Probe(Frame.of(gray), found, Region(truth), Region(places), faults.clip(0)))
    return probes


def _smudged(rng: Rng, gray: np.ndarray) -> np.ndarray:
    chance = rng.random()
    if chance < 0.06:  # it slid, or the platen is greasy
        return cv2.GaussianBlur(gray, (0, 0), log_uniform(rng, 1.5, 5))
    return blotted(rng, gray) if chance < 0.14 else gray


def _faded(rng: Rng, gray: np.ndarray) -> np.ndarray:
    paper, contrast = float(gray.max()), log_uniform(rng, 0.12, 0.5)
    return rng.normal(paper + (gray - paper) * contrast, 1).clip(0, 255).astype(np.uint8)


def _sensor_window(rng: Rng, shape: tuple[int, ...]) -> tuple[slice, ...]:
    """Mostly all of the image, and now and then what a small sensor would see."""
    if rng.random() > 0.14:
        return np.s_[:, :]
    size = np.minimum(rng.uniform(130, 250) * rng.uniform(0.85, 1.15, 2), shape).astype(int)
    corner = ((shape - size) * rng.uniform(0.25, 0.75, 2)).astype(int)
    return tuple(map(slice, corner, corner + size))
