"""A folder of generated images with their truth and a manifest, for `edgefq synth`."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from edgefq.fingers.crop import PRINT_ZOOM, REFERENCE_DPI
from edgefq.system.files import new_folder, write_image

from ..devices import choose_device
from ..progress import progress
from ..run import Run
from .contact import clean_ink, contact_print
from .draw import Draw, Shape, sample, to_bytes
from .hands import DIGITS
from .masters import masters
from .photo import fingerphoto
from .placement import photographed, pressed
from .scenes import random_shot, scenes

_SHAPES = {"contact": (448, 352), "photo": (576, 480)}
_BATCH = 16


@dataclass(frozen=True)
class Request:
    kind: Literal["contact", "photo", "scene"]
    fingers: int
    impressions: int
    degradation: float
    scene_shape: Shape
    seed: int


@dataclass(frozen=True)
class _Sample:
    images: dict[str, Tensor]  # by the manifest's column
    facts: dict[str, object]


def write_dataset(out: Path, request: Request, device: str) -> None:
    with new_folder(out) as folder:
        _fill(folder, request, device)


def _fill(out: Path, request: Request, device: str) -> None:
    run = Run(out, request.seed, choose_device(device))
    draw_samples = _scenes if request.kind == "scene" else _impressions
    rows = []
    with progress(run, "synth", request.fingers) as show:
        for finger in range(request.fingers):
            for impression, made in enumerate(draw_samples(run, request, finger)):
                name = f"{finger + 1:04}_{impression + 1}"
                row = {"path": f"{name}.png", "finger": f"{finger + 1:04}", **made.facts}
                for column, image in made.images.items():
                    path = str(row.setdefault(column, f"truth/{name}.{column}.png"))
                    write_image(out / path, image.permute(1, 2, 0).squeeze(2).cpu().numpy())
                rows.append(row)
            show(finger + 1, "")
    with (out / "manifest.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def _impressions(run: Run, request: Request, finger: int) -> Iterator[_Sample]:
    """A finger is the same for one seed, whether pressed or photographed."""
    master = masters(run.seed_for("identity", finger), 1, run.device)
    for start in range(0, request.impressions, _BATCH):
        count = min(_BATCH, request.impressions - start)
        seed = run.seed_for(request.kind, finger * request.impressions + start)
        draw = Draw(seed, count, _SHAPES[request.kind], run.device)
        degradation, turn = request.degradation * draw.uniform(), draw.normal(0.15)
        contact = request.kind == "contact"
        place = (
            pressed(draw, PRINT_ZOOM, turn, offset=18)
            if contact
            else photographed(draw, PRINT_ZOOM, turn)
        )
        ridges = sample(master.expand(count, -1, -1, -1), place.x, place.y)
        if contact:
            gray = contact_print(draw, ridges, place.inside, PRINT_ZOOM, degradation)
        else:
            gray = fingerphoto(draw, ridges, place, PRINT_ZOOM, degradation)
        clean = clean_ink(ridges, place.inside)
        images = to_bytes(torch.stack([gray, clean, 255 * place.inside], 1))
        for path, clean, mask in images if contact else images.flip(-1):
            facts: dict[str, object] = {"dpi": REFERENCE_DPI if contact else ""}
            yield _Sample({"path": path, "clean": clean, "mask": mask}, facts)


def _scenes(run: Run, request: Request, hand: int) -> Iterator[_Sample]:
    """`tips` numbers each raised digit from 1, the index, to 5, the thumb."""
    digits = masters(run.seed_for("hand", hand), DIGITS, run.device).transpose(0, 1)
    for impression in range(request.impressions):
        rng = np.random.default_rng(run.seed_for("scene", hand * request.impressions + impression))
        shot = random_shot(rng, request.scene_shape, request.degradation)
        shot = replace(shot, gesture=shot.gesture or "finger", tone=hand % 10 + 1)
        made = scenes(int(rng.integers(2**62)), shot, digits)
        tips = ((made.tip > 0.5) * (made.digit + 1)).byte()
        images = {"path": made.rgb[0], "mask": to_bytes(255 * made.hand)[0], "tips": tips[0]}
        yield _Sample(images, {"gesture": shot.gesture, "tone": shot.tone})
