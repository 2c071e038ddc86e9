"""Lines and textures that are not a finger's, from -1 to 1, to teach a network the difference."""

import math
from collections.abc import Callable

import cv2
import numpy as np
import torch
from torch import Tensor

from .draw import Draw, blur, filtered, frequencies, rotate

Pattern = Callable[[Draw, Tensor, Tensor], Tensor]  # of x and y, in radians of its lines' phase


def pattern(draw: Draw, period: float) -> Tensor:
    """One family for the whole batch, with lines about `period` pixels apart."""
    family = _FAMILIES[draw.shared.integers(len(_FAMILIES))]
    sway = draw.field(draw.shared.uniform(5, 20) * period, channels=2)
    sway = sway * draw.chance(0.5) * draw.log_uniform(0.05, 1.5) * period
    x, y = (each + draw.normal(5 * period) for each in (draw.x, draw.y))
    x, y = rotate(x + sway[:, :1], y + sway[:, 1:], draw.angle())
    rate = 2 * math.pi / period
    return family(draw, x * rate, y * rate).clamp(-1, 1)


def plainly_drawn(draw: Draw, lines: Tensor, inside: Tensor) -> Tensor:
    """Grey levels as a drawing program would give them, with no sign of skin or ink."""
    sharpness = draw.log_uniform(0.3, 8)
    wave = torch.tanh(sharpness * lines) / torch.tanh(sharpness)
    middle = draw.uniform(100, 170)
    gray = middle - wave * draw.uniform(0.3, 1.1) * torch.minimum(middle, 255 - middle)
    gray = blur(gray, draw.uniform(0, 0.9)) + draw.noise() * draw.log_uniform(0.3, 14)
    paper = torch.lerp(middle, draw.uniform(245, 270), draw.chance(0.85))
    return torch.lerp(paper.expand_as(gray), gray, (inside > 0.5).float())


def _grain(draw: Draw, x: Tensor, y: Tensor) -> Tensor:
    return torch.sin(y + draw.field(draw.shared.uniform(25, 150)) * draw.log_uniform(0.3, 9))


def _contours(draw: Draw, x: Tensor, y: Tensor) -> Tensor:
    height = draw.field(draw.shared.uniform(70, 260)) + y * draw.uniform(0, 0.015)
    return torch.sin(height * _slope(y) / _slope(height))


def _waves(draw: Draw, x: Tensor, y: Tensor) -> Tensor:
    length = draw.log_uniform(2, 40)
    return torch.sin(y + length * draw.uniform(0.2, 1.2) * torch.sin(x / length))


def _spiral(draw: Draw, x: Tensor, y: Tensor) -> Tensor:
    """With no arms, rings."""
    arms = draw.log_uniform(1, 24).round() * draw.chance(0.6)
    return torch.sin(torch.hypot(x * draw.uniform(0.7, 1.2), y) + arms * torch.atan2(y, x))


def _nested_shapes(draw: Draw, x: Tensor, y: Tensor) -> Tensor:
    """Stars and diamonds, or rounded and sharp boxes."""
    power = torch.lerp(draw.uniform(0.7, 1.4), draw.log_uniform(3, 10), draw.chance(0.5))
    return torch.sin(((x * draw.uniform(0.6, 1)).abs() ** power + y.abs() ** power) ** (1 / power))


def _bends(draw: Draw, x: Tensor, y: Tensor) -> Tensor:
    """Parabolas and hyperbolas, which come closest to arches and loops."""
    radius = draw.log_uniform(5, 150)
    return torch.sin(torch.hypot(x, radius) * draw.uniform(0.4, 1) + y * draw.uniform(0.4, 0.9))


def _fan(draw: Draw, x: Tensor, y: Tensor) -> Tensor:
    reach = draw.log_uniform(60, 500).round()
    return torch.sin(reach * torch.atan2(x, y + reach * draw.uniform(0, 1.2)))


def _weave(draw: Draw, x: Tensor, y: Tensor) -> Tensor:
    """Plaid, checks, dots and moire, by the angle between two sets of lines."""
    crossing = rotate(x, y, draw.log_uniform(0.05, 1.6))[1] * draw.normal(0.15).exp()
    return 0.7 * (torch.sin(y) + draw.uniform(0.4, 1) * torch.sin(crossing))


def _patchwork(draw: Draw, x: Tensor, y: Tensor) -> Tensor:
    patches = (draw.field(draw.shared.uniform(60, 200)) * draw.uniform(0.5, 1.5)).round()
    return torch.sin(rotate(x, y, patches * draw.uniform(0.5, 1.6))[1])


def _bars(draw: Draw, x: Tensor, y: Tensor) -> Tensor:
    uneven = torch.sin(y * draw.uniform(0.2, 0.7)) + torch.sin(y * draw.uniform(0.03, 0.2))
    return torch.sin(y + uneven * draw.uniform(0.3, 2))


def _zigzag(draw: Draw, x: Tensor, y: Tensor) -> Tensor:
    length = draw.log_uniform(4, 45)
    return torch.sin(y + length * draw.uniform(0.4, 1.5) * torch.asin(torch.sin(x / length)))


def _parted(draw: Draw, x: Tensor, y: Tensor) -> Tensor:
    """Lines that flow around something, as wood does around a knot."""
    bump = torch.exp(-(x * x + y * y) / draw.log_uniform(15, 70).square())
    return torch.sin(y + draw.uniform(-50, 50) * bump * torch.tanh(y / draw.log_uniform(0.3, 40)))


def _fibres(draw: Draw, x: Tensor, y: Tensor) -> Tensor:
    """Noise in one band of frequencies: a maze if it has no direction, and bark if it has.

    Filtered again and again it grows into an animal's coat, with endings and forks.
    """
    noise = draw.noise()
    fx, fy = rotate(*frequencies(noise), draw.angle())
    radius = torch.hypot(fx, fy) + 1e-6
    off_band = (radius * 2 * math.pi / _slope(y) - 1) / draw.log_uniform(0.08, 0.5)
    off_axis = fx / radius / draw.log_uniform(0.12, 3)
    band, wave = torch.exp(-0.5 * (off_band**2 + off_axis**2).clamp(max=40)), noise
    for _ in range(draw.shared.choice((1, 3, 8))):
        wave = filtered(torch.tanh(3 * wave), band)
        wave = wave / wave.std((2, 3), keepdim=True)
    return wave * draw.log_uniform(0.6, 3)


def _speckle(draw: Draw, x: Tensor, y: Tensor) -> Tensor:
    return 0.6 * torch.lerp(draw.noise(), draw.field(draw.shared.uniform(1.5, 8)), draw.chance(0.7))


def _writing(draw: Draw, x: Tensor, y: Tensor) -> Tensor:
    pages, rng = np.zeros((draw.count, *draw.shape), np.uint8), draw.shared
    for page in pages:
        size, font = rng.uniform(0.3, 1.2), int(rng.integers(8))
        for row in range(0, len(page), round(size * rng.uniform(22, 40))):
            text = rng.integers(32, 123, 120, np.uint8).tobytes().decode()
            cv2.putText(page, text, (0, row), font, size, 255, round(1 + size), cv2.LINE_AA)
    return torch.from_numpy(pages)[:, None].to(draw.device) / 127.5 - 1


def _slope(field: Tensor) -> Tensor:
    return torch.hypot(*torch.gradient(field, dim=(2, 3))).mean((2, 3), keepdim=True)


_FAMILIES: tuple[Pattern, ...] = (
    *(_grain, _contours, _waves, _spiral, _nested_shapes, _bends, _fan, _weave, _patchwork),
    *(
        _bars,
        _zigzag,
        _parted,
        _spiral,
        _fibres,
        _fibres,
        _fibres,
        _speckle,
        _writing,
    ),  # some vary more
)
