"""Teaches the finder where fingertips are, and how a contact print differs from a photo."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from edgefq.runtime.contract import THUMBNAIL_SHAPE

from ..devices import low_precision
from ..loop import Batch, Budget, fit
from ..optimisers import muon
from ..run import Run
from ..synth.draw import Draw, rotate, to_bytes
from .networks import FinderNet

_FRAMED_EVERY = 4


def train_finder(run: Run, data: dict[str, Tensor], budget: Budget) -> None:
    torch.manual_seed(run.seed)
    net = FinderNet()
    size = 32 if run.device.type == "cpu" else 256

    def batches(number: int) -> Batch:
        rng = np.random.default_rng(run.seed_for("finder", number))
        rows = torch.from_numpy(rng.integers(len(data["contact"]), size=size))
        batch = {name: values[rows].to(run.device) for name, values in data.items()}
        thumbnails = recoloured(int(rng.integers(2**62)), batch["thumbnails"])
        regions, poses = batch["regions"] * (1 / 255), batch["poses"].float()
        framed = slice(size // _FRAMED_EVERY)
        _frame_in_place(int(rng.integers(2**62)), thumbnails[framed], regions[framed])
        for axis, component in ((2, 1), (3, 0)):
            if rng.random() < 0.5:
                thumbnails, regions, poses = (
                    thumbnails.flip(axis - 1),
                    regions.flip(axis),
                    poses.flip(axis),
                )
                poses[:, component] *= -1
        return batch | {"thumbnails": thumbnails, "regions": regions, "poses": poses}

    def losses(batch: Batch) -> dict[str, Tensor]:
        with low_precision(run.device):
            outputs = net(batch["thumbnails"])
        return _losses(outputs, batch["regions"], batch["poses"], batch["contact"])

    fit(run, "finder", net, batches, losses, budget, muon(5e-3))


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


def recoloured(seed: int, thumbnails: Tensor) -> Tensor:
    """Another camera's colours: saturation down to grey, a cast, exposure and black level."""
    draw = Draw(seed, len(thumbnails), (1, 1), thumbnails.device)
    gray = torch.tensor([0.299, 0.587, 0.114], device=draw.device).expand(3, 3)
    coloured = draw.chance(0.85)[:, 0]
    mix = torch.lerp(
        gray, torch.eye(3, device=draw.device), draw.uniform(0.6, 1.4)[:, 0] * coloured
    )
    gain = (draw.normal(0.06, channels=3)[..., 0] * coloured + draw.normal(0.15)[:, 0]).exp()
    # One matrix does it all: the fourth channel, 255 in the picture, carries the black level.
    matrix = torch.zeros(len(thumbnails), 4, 4, device=draw.device)
    matrix[:, :3, :3], matrix[:, 3, 3] = gain * mix, 1
    matrix[:, :3, 3:] = draw.normal(0.025)[:, 0]
    return to_bytes(thumbnails.flatten(1, 2).float() @ matrix.mT).view(thumbnails.shape)


def _losses(
    outputs: tuple[Tensor, Tensor, Tensor], regions: Tensor, poses: Tensor, contact: Tensor
) -> dict[str, Tensor]:
    region_odds, found_poses, contact_odds = outputs
    # Every scene counts alike, however small its fingertips are.
    found, truth = torch.sigmoid(region_odds[:, 1:]), regions[:, 1:]
    misfit = (found - truth).square().sum((2, 3)) / (
        (found.square() + truth.square()).sum((2, 3)) + 8
    )
    on_tips = F.avg_pool2d(regions[:, 1:2], 2)
    weight = on_tips / (on_tips.sum((2, 3), keepdim=True) + 1) / len(regions)
    return {
        "regions": 5 * F.binary_cross_entropy_with_logits(region_odds, regions),
        "overlap": 2 * misfit.mean(),
        "poses": (F.smooth_l1_loss(found_poses, poses, beta=0.1, reduction="none") * weight).sum(),
        "contact": 0.5 * F.binary_cross_entropy_with_logits(contact_odds, contact),
    }
