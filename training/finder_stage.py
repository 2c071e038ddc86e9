"""Teaches the finder where fingertips are, and how a contact print differs from a photo."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from .loop import fit, low_precision
from .networks import FinderNet
from .run import Run
from .synth.draw import Draw, to_bytes


def train_finder(run: Run, data: dict[str, Tensor], seconds: float) -> None:
    torch.manual_seed(run.seed)
    net = FinderNet()
    size = 32 if run.device.type == "cpu" else 256

    def step(number: int, spent: float) -> dict[str, Tensor]:
        rng = np.random.default_rng(run.seed_for("finder", number))
        rows = torch.from_numpy(rng.integers(len(data["contact"]), size=size))
        batch = {name: values[rows].to(run.device) for name, values in data.items()}
        thumbnails = recoloured(int(rng.integers(2**62)), batch["thumbnails"])
        regions, poses = batch["regions"] * (1 / 255), batch["poses"].float()
        for axis, component in ((2, 1), (3, 0)):
            if rng.random() < 0.5:
                thumbnails, regions, poses = (
                    thumbnails.flip(axis - 1),
                    regions.flip(axis),
                    poses.flip(axis),
                )
                poses[:, component] *= -1
        with low_precision(run.device):
            outputs = net(thumbnails)
        return _losses(outputs, regions, poses, batch["contact"])

    fit(run, "finder", net, step, seconds, rate=5e-3)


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
