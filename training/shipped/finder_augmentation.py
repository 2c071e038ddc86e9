"""Shows a stored thumbnail differently each time, as another camera would have."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from edgefq.runtime.contract import THUMBNAIL_SHAPE

from ..loop import Batch
from ..synth.draw import Draw, rotate, to_bytes
from ..synth.processing import tone_curve

_FRAMED_EVERY = 7


def augmented(seed: int, examples: Batch) -> Batch:
    thumbnails = rephotographed(seed, examples["thumbnails"])
    regions = examples["regions"] * (1 / 255)
    framed = slice(None, None, _FRAMED_EVERY)
    _frame_in_place(seed + 1, thumbnails[framed], regions[framed])
    changed = {"thumbnails": thumbnails, "regions": regions, "poses": examples["poses"].float()}
    return examples | changed


def flipped(rng: np.random.Generator, batch: Batch) -> Batch:
    thumbnails, regions, poses = batch["thumbnails"], batch["regions"], batch["poses"]
    for axis, component in ((2, 1), (3, 0)):
        if rng.random() < 0.5:
            thumbnails, regions = thumbnails.flip(axis - 1), regions.flip(axis)
            poses = poses.flip(axis)
            poses[:, component] *= -1
    return batch | {"thumbnails": thumbnails, "regions": regions, "poses": poses}


def rephotographed(seed: int, thumbnails: Tensor) -> Tensor:
    draw = Draw(seed, len(thumbnails), THUMBNAIL_SHAPE, thumbnails.device)
    picture = thumbnails.movedim(3, 1).contiguous()
    shown = picture[:, 3:]
    rgb = _developed(draw, _recoloured(draw, picture[:, :3].float()), shown * (1 / 255))
    return torch.cat([to_bytes(rgb) & shown, shown], 1).movedim(1, 3).contiguous()


def _recoloured(draw: Draw, rgb: Tensor) -> Tensor:
    """Saturation down to grey, a cast, exposure and black level."""
    coloured = draw.chance(0.85)
    gray = (rgb * draw.colour(0.299, 0.587, 0.114)).sum(1, True)
    gain = (draw.normal(0.06, channels=3) * coloured + draw.normal(0.15)).exp()
    rgb = torch.lerp(gray, rgb, draw.uniform(0.6, 1.4) * coloured)
    return (rgb * gain + draw.normal(6.4)).clamp_(0.01, 255)


def _developed(draw: Draw, rgb: Tensor, shown: Tensor) -> Tensor:
    """A tone curve, uneven or dim light, contrast, softness or sharpening, and noise."""
    uneven = draw.field(70) * draw.chance(0.4) * draw.uniform(0, 0.25)
    light = (uneven - draw.chance(0.08) * draw.uniform(0.6, 2.1)).exp() * shown
    rgb = tone_curve(draw, rgb, deviation=0.25) * light
    mean = rgb.sum((2, 3), True) / shown.sum((2, 3), True)
    rgb = torch.lerp(rgb, mean, draw.chance(0.4) * draw.uniform(-0.5, 0.5)) * shown
    soft = _neighbourhood_sums(rgb) / _neighbourhood_sums(shown).clamp(min=1)
    return torch.lerp(rgb, soft, draw.uniform(-0.8, 1)) + draw.noise() * draw.log_uniform(0.2, 2)


def _neighbourhood_sums(images: Tensor) -> Tensor:
    padded = F.pad(images, (1, 1, 1, 1))
    rows = padded[..., :-2, :] + padded[..., 1:-1, :] + padded[..., 2:, :]
    return rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]


def _frame_in_place(seed: int, thumbnails: Tensor, regions: Tensor) -> None:
    """A plain border around the tips, as a turned photo, a letterbox or a kiosk's opening has."""
    draw = Draw(seed, len(thumbnails), THUMBNAIL_SHAPE, thumbnails.device)
    picture = thumbnails.permute(0, 3, 1, 2)
    # With no tip to centre it on, the window goes around the middle of the picture.
    weights = F.interpolate(regions[:, 1:2], scale_factor=2.0) + picture[:, 3:] * 1e-8
    turn = draw.angle() * draw.chance(0.8)
    inside = picture[:, 3:] > 0
    for place in rotate(draw.x, draw.y, turn):
        middle, square = (
            (weights * x).sum((2, 3), True) / weights.sum((2, 3), True) for x in (place, place**2)
        )
        reach = (square - middle**2).clamp(min=25).sqrt() * draw.log_uniform(1.9, 6)
        inside = inside & ((place - middle).abs() < reach)
    shade = draw.uniform(-80, 335) + draw.normal(6, channels=3)
    fill = to_bytes(torch.lerp(shade, picture[:, :3, :1, :1].float(), draw.chance(0.4)))
    picture[:, :3] = torch.where(inside, picture[:, :3], fill * (picture[:, 3:] > 0))
    regions *= F.avg_pool2d(inside.float(), 2)
