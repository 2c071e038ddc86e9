"""Thumbnails of generated scenes and of contact prints, with what the finder should see in them."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from edgefq.fingers.thumbnail import thumbnail, thumbnail_scale
from edgefq.images import read_frame
from edgefq.images.frame import Frame
from edgefq.runtime.contract import THUMBNAIL_SHAPE

from ..fingers import Fingers
from ..progress import progress
from ..run import Run
from ..synth.contact import contact_print
from ..synth.draw import Draw, Shape, sample, to_bytes
from ..synth.hands import DIGITS
from ..synth.photo import fingerphoto
from ..synth.placement import photographed, pressed
from ..synth.scenes import random_shot, scenes

_BATCH = 8
_SHARES = (0.1, 0.08, 0.82)  # prints, cut-out tips, whole scenes
_ASPECTS = (1, 1.2, 4 / 3, 4 / 3, 4 / 3, 1.5, 16 / 9, 16 / 9, 2.1)


def finder_data(run: Run, fingers: Fingers, count: int) -> dict[str, Tensor]:
    count = -(-count // _BATCH) * _BATCH
    rows, columns = THUMBNAIL_SHAPE
    data = {
        "thumbnails": torch.zeros(count, rows, columns, 4, dtype=torch.uint8),
        "regions": torch.zeros(count, 3, rows // 2, columns // 2, dtype=torch.uint8),
        "poses": torch.zeros(count, 3, rows // 4, columns // 4, dtype=torch.float16),
        "contact": torch.zeros(count),
    }
    with progress(run, "scenes", count) as show:
        for start in range(0, count, _BATCH):
            rng = np.random.default_rng(run.seed_for("scenes", start))
            aspect = rng.choice(_ASPECTS)
            scale = thumbnail_scale((aspect, 1))
            shape = (2 * round(scale / 2), 2 * round(aspect * scale / 2))
            make = (_prints, _cut_out_tips, _hands)[rng.choice(len(_SHARES), p=_SHARES)]
            for name, values in make(run, fingers, rng, shape).items():
                data[name][start : start + _BATCH] = values
            show(start + _BATCH, "")
    return data


def _hands(run: Run, fingers: Fingers, rng: np.random.Generator, shape: Shape) -> dict[str, Tensor]:
    masters = fingers.masters(
        rng.integers(len(fingers.generated), size=(_BATCH, DIGITS)), run.device
    )
    made = scenes(int(rng.integers(2**62)), random_shot(rng, shape), masters)
    regions = torch.cat([made.hand, made.tip, made.spine], 1)
    return _examples(made.rgb, regions, torch.cat([made.up, made.width.log()], 1))


def _cut_out_tips(
    run: Run, fingers: Fingers, rng: np.random.Generator, shape: Shape
) -> dict[str, Tensor]:
    """A fingertip alone on a plain ground, often in grey, as research data sets have them."""
    draw = Draw(int(rng.integers(2**62)), _BATCH, (2 * shape[0], 2 * shape[1]), run.device)
    zoom = shape[0] / rng.uniform(150, 290)
    turn = (draw.uniform(0, 2).floor() + 0.5 * draw.chance(0.8)) * math.pi + draw.normal(0.2)
    place = photographed(draw, zoom, turn)
    masters = fingers.masters(rng.integers(len(fingers.generated), size=(_BATCH, 1)), run.device)
    gray = fingerphoto(draw, sample(masters, place.x, place.y), place, zoom, draw.uniform() ** 2)
    gray = gray * torch.lerp(torch.ones_like(gray), place.inside, draw.chance(0.3))
    tint = torch.tensor([0.25, -0.1, -0.25], device=run.device).view(1, 3, 1, 1)
    rgb = gray * (1 + tint * draw.uniform(0.3, 1.2) * draw.chance(0.4) * place.inside)

    spine = place.inside * (place.slope.abs() < 0.5)
    # The slope runs from -1 to 1 across the finger, which is half as wide in the thumbnail.
    middle = place.slope[..., shape[0] : shape[0] + 2, shape[1] : shape[1] + 2]
    rise = torch.hypot(middle.diff(dim=2)[..., :1], middle.diff(dim=3)[..., :1, :])
    poses = torch.cat([-turn.sin(), -turn.cos(), -rise.log()], 1)
    regions = F.avg_pool2d(torch.cat([place.inside, place.inside, spine], 1), 2)
    return _examples(to_bytes(F.avg_pool2d(rgb, 2)), regions, poses)


def _examples(rgb: Tensor, regions: Tensor, poses: Tensor) -> dict[str, Tensor]:
    shape, tip = rgb.shape[2:], regions[:, 1:2]

    def padded(images: Tensor) -> Tensor:
        return F.pad(images, (0, THUMBNAIL_SHAPE[1] - shape[1], 0, THUMBNAIL_SHAPE[0] - shape[0]))

    picture = torch.cat([rgb, torch.full_like(rgb[:, :1], 255)], 1)
    poses = F.avg_pool2d(padded(poses * tip), 4)
    return {
        "thumbnails": padded(picture).permute(0, 2, 3, 1),
        "regions": to_bytes(255 * F.avg_pool2d(padded(regions), 2)),
        "poses": poses / F.avg_pool2d(padded(tip), 4).clamp(min=1e-3),
    }


def _prints(
    run: Run, fingers: Fingers, rng: np.random.Generator, shape: Shape
) -> dict[str, Tensor]:
    if run.prints and rng.random() < 0.2:
        frames = [
            read_frame(run.prints[i].path) for i in rng.integers(len(run.prints), size=_BATCH)
        ]
    else:
        zoom = rng.uniform(0.55, 1.7)
        draw = Draw(int(rng.integers(2**62)), _BATCH, (2 * shape[0], 2 * shape[1]), run.device)
        turn = (draw.uniform(0, 4).floor() + draw.normal(0.15)) * math.pi / 2
        centred = draw.x.square() / shape[1] ** 2 + draw.y.square() / shape[0] ** 2
        vignette = 1 - centred * draw.chance(0.4) * draw.uniform(0, 0.3)
        draw.x, draw.y = (
            draw.x + draw.normal(0.25 * shape[1]),
            draw.y + draw.normal(0.15 * shape[0]),
        )
        place = pressed(draw, zoom, turn, offset=22)
        planes = fingers.pick(rng, _BATCH, 0.3, run.device)[0]
        ridges, _, present = sample(planes, place.x, place.y).split(1, dim=1)
        gray = contact_print(draw, ridges, place.inside * present, zoom, 1.2 * draw.uniform())
        gray = gray * vignette
        gray = torch.lerp(gray, 255 - gray, draw.chance(0.08))
        frames = [Frame.of(pixels) for pixels in to_bytes(gray)[:, 0].cpu().numpy()]
    thumbnails = np.stack([thumbnail(frame) for frame in frames])
    return {"thumbnails": torch.from_numpy(thumbnails), "contact": torch.ones(_BATCH)}
