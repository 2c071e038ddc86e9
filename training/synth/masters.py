"""Identities: clean ridge patterns, 1 on a ridge and -1 in a valley, at the standard period."""

import math

import torch
from torch import Tensor

from edgefq.runtime.contract import RIDGE_PERIOD

from .draw import Draw, blur, frequencies, sample

MASTER_SHAPE = (384, 320)
_GROWTH_SHAPE = (288, 240)  # ridges are grown small, where it is cheap, and then enlarged
_ENLARGEMENT = MASTER_SHAPE[0] / _GROWTH_SHAPE[0]
_GROWTH_ROUNDS = 14


class RidgeFilter:
    """A Gabor filter that follows the ridges' direction at every pixel.

    Its angular profile, cos^6, is a sum of four harmonics. So seven fixed filters, mixed per pixel,
    replace a bank of one filter per direction.
    """

    def __init__(self, direction: Tensor, period: float, bandwidth: float) -> None:
        fx, fy = frequencies(direction)
        off_band = (torch.hypot(fx, fy) * period - 1) / bandwidth
        ring = torch.exp(-0.5 * off_band.square().clamp(max=40))
        wave, across = torch.atan2(fy, fx), direction + math.pi / 2
        self.terms = [(ring * 10 / 32, torch.ones_like(direction))]
        for order, weight in ((2, 15 / 32), (4, 6 / 32), (6, 1 / 32)):
            for wave_form in (torch.cos, torch.sin):
                response = ring * weight * wave_form(order * wave)
                self.terms.append((response, wave_form(order * across)))

    def __call__(self, images: Tensor) -> Tensor:
        spectrum = torch.fft.rfft2(images)
        result = torch.zeros_like(images)
        for response, share in self.terms:
            result.addcmul_(torch.fft.irfft2(spectrum * response, s=images.shape[-2:]), share)
        return result


def masters(seed: int, count: int, device: torch.device, siblings: int = 1) -> Tensor:
    """`count` patterns, with a channel for each sibling: same flow, other minutiae."""
    draw = Draw(seed, count, _GROWTH_SHAPE, device)
    follow = RidgeFilter(_ridge_directions(draw), RIDGE_PERIOD / _ENLARGEMENT, bandwidth=0.2)
    # Minutiae form where patches grown from different seeds meet, so the seeds set their density.
    seeds = draw.noise(channels=siblings)
    ridges = seeds * (seeds.abs() > draw.uniform(2.7, 3.7))
    for _ in range(_GROWTH_ROUNDS):
        ridges = torch.tanh(3.5 * follow(ridges))
    ridges = follow(ridges)
    ridges = ridges / (2 * blur(ridges.square(), 3.0)).clamp(min=1e-4).sqrt()

    # Real ridges crowd in places, and spread out towards the crease.
    full = Draw(seed + 1, count, MASTER_SHAPE, device)
    x, y = full.x / _ENLARGEMENT, full.y / _ENLARGEMENT
    y = y - full.uniform(0, 8e-4) * y.clamp(min=0).square()
    wander = 2.0 * full.field(60, channels=2) + 0.25 * full.field(12, channels=2)
    return sample(ridges, x + wander[:, :1], y + wander[:, 1:], "bicubic").clamp(-1, 1)


def _ridge_directions(draw: Draw) -> Tensor:
    """The zero-pole model: a core turns the field by half a turn, and a delta turns it back."""
    period = RIDGE_PERIOD / _ENLARGEMENT
    bend = draw.field(70, channels=2) * draw.uniform(0.3, 1.5)
    x = draw.x / period + bend[:, :1] + draw.normal(1.5)
    y = draw.y / period + bend[:, 1:] + draw.uniform(-2, 5)

    def turn(at_x: Tensor | float, at_y: Tensor | float) -> Tensor:
        return torch.atan2(y - at_y, x - at_x) / 2

    pattern, side = draw.uniform(), draw.sign()
    looped, whorled = (pattern > 0.08).float(), (pattern > 0.66).float()
    reach = torch.where(whorled > 0, draw.uniform(0.8, 1.4), draw.uniform(0.3, 1.5))
    loop = turn(0, 0) - turn(side * reach * draw.uniform(5, 15), reach * draw.uniform(10, 17))
    second_loop = turn(draw.normal(1.8), draw.uniform(1, 7)) - turn(
        -side * draw.uniform(8, 17), draw.uniform(10, 18)
    )
    # Above the core, ridges arch to follow the tip's outline; at the crease they lie flat.
    arch = torch.atan(draw.uniform(0.6, 1.6) * torch.tanh(x / draw.uniform(6, 14)))
    arch = arch * torch.sigmoid((10 - y) / 5) * (1 - looped * draw.uniform(0.25, 0.7))
    arch = arch * (1 - 0.4 * whorled)
    return looped * loop + whorled * second_loop + arch + 0.04 * draw.field(25)


def clarified(ridges: Tensor) -> Tensor:
    """Hong's Gabor enhancement: the nearest thing to a clean master that a real print has."""
    rise_y, rise_x = torch.gradient(blur(ridges, 0.8), dim=(2, 3))
    across = torch.atan2(blur(2 * rise_x * rise_y, 6.0), blur(rise_x**2 - rise_y**2, 6.0)) / 2
    follow = RidgeFilter(across + math.pi / 2, RIDGE_PERIOD, bandwidth=0.3)
    return (1.2 * follow(torch.tanh(4 * follow(ridges)))).clamp(-1, 1)
