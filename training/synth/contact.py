"""What a sensor or an ink pad makes of a ridge pattern."""

import math

import torch
from torch import Tensor

from .draw import Draw, blur, rotate, step


def creases(draw: Draw, zoom: float) -> Tensor:
    """Thin folds and scars, 1 in their middle. Most run across the finger, as in aged skin."""
    sway = 2 * zoom * draw.field(40 * zoom)
    lines = torch.zeros_like(sway)
    wrinkled = draw.chance(0.45)
    for tilt in (0.2, 0.4, 1.5):
        across = rotate(draw.x, draw.y, draw.normal(tilt))[1] + sway
        spacing = draw.uniform(25, 140) * zoom
        distance = ((across / spacing + 1000 + draw.uniform()).frac() - 0.5).abs() * spacing
        line = step(draw.uniform(0.4, 1.3) - distance / (1.6 * zoom))
        lines = torch.maximum(lines, line * step(draw.field(35 * zoom) - 1.6 + 1.5 * wrinkled))
    return lines


def clean_ink(ridges: Tensor, inside: Tensor) -> Tensor:
    """The ground truth as a picture: black ridges on white."""
    return 255 - 255 * torch.sigmoid(5 * ridges) * inside


def contact_print(
    draw: Draw,
    ridges: Tensor,
    inside: Tensor,
    zoom: float,
    degradation: Tensor,
    dry: Tensor | None = None,
) -> Tensor:
    """Grey levels, dark on ridges. `degradation` runs from 0, a careful impression, to 1.

    `dry` is 1 where that degradation is dry skin and 0 where it is wet; by default chance decides.
    """
    dry = draw.chance(0.53) if dry is None else dry
    # Negative pressure is dry skin, whose ridges break up; positive is wet, and they merge.
    pressure = 0.15 + draw.normal(0.12) + degradation * draw.uniform() * (1.15 - 2.45 * dry)
    patches = draw.field(45 * zoom) * (0.08 + degradation * draw.uniform(0, 0.6))
    blotches = draw.field(10 * zoom) * (0.04 + degradation * draw.uniform(0, 0.35))
    beads = draw.field(2.2 * zoom)
    grain = beads * (0.1 + (0.15 + degradation) * draw.uniform(0, 0.55))
    pores = (beads - 1.5).clamp(min=0) * draw.uniform(0, 2.5)
    folds = creases(draw, zoom) * draw.uniform(1, 3)
    smeared = step(draw.field(38 * zoom) * 1.2 - 3.2 + 3.4 * degradation * draw.uniform())
    relief = ridges * (1 - smeared) + pressure + patches + blotches + grain - pores - folds
    relief = relief - (1 - inside) * (1.5 + pressure)
    ink = torch.sigmoid(relief * draw.log_uniform(1.5, 7)) * step(4 * inside - 0.5)
    ink = ink * (1 - draw.uniform(0, 0.3) * torch.sigmoid(2 * (draw.field(30 * zoom) - pressure)))
    return sensed(draw, ink, inside, zoom, degradation)


def sensed(draw: Draw, ink: Tensor, inside: Tensor, zoom: float, degradation: Tensor) -> Tensor:
    """A sensor's optics, dirt, tone curve and noise, applied to ink coverage from 0 to 1."""
    residue = step(draw.field(3 * zoom) + draw.field(50 * zoom) - 2) * draw.uniform(0, 0.35)
    ink = torch.maximum(ink, residue * draw.chance(0.3))
    softness = draw.uniform(0.3, 0.8) + degradation * draw.chance(0.35) * draw.uniform(0, 1.0)
    ink = blur(ink, softness * zoom)
    haze = inside * draw.chance(0.4) * draw.uniform(0, 0.45)
    ink = ink * (1 - haze) + haze

    white = draw.chance(0.45)
    paper = torch.lerp(draw.uniform(95, 250), draw.uniform(248, 268), white)
    paper = paper * (1 + (1 - white) * draw.uniform(0, 0.08) * draw.field(110 * zoom))
    depth = draw.uniform(0.55, 1.05) * (1 - 0.7 * degradation * draw.chance(0.3) * draw.uniform())
    noise = draw.log_uniform(0.6, 5) * (1 + 2.5 * degradation * draw.chance(0.3))
    return paper * (1 - depth * ink) + noise * draw.noise()


def live_scan(
    draw: Draw,
    ridges: Tensor,
    inside: Tensor,
    zoom: float,
    degradation: Tensor,
    dry: Tensor | None = None,
) -> Tensor:
    """Like `contact_print`, but dry ridges break into dots and wet valleys fill with grey."""
    dry = draw.chance(0.5) if dry is None else dry
    amount = draw.uniform(0.3, 1.3) + draw.field(70 * zoom) * draw.uniform(0.1, 0.5)
    amount = (degradation * amount).clamp(0, 1.4)
    pressure = 0.1 + amount * torch.lerp(draw.uniform(0.4, 1), -draw.uniform(0.3, 0.8), dry)
    pressure = pressure + draw.normal(0.15) + draw.field(9 * zoom) * draw.uniform(0.03, 0.2)
    beads = draw.field(draw.shared.uniform(2.2, 4.2) * zoom)
    grain = beads * (
        draw.uniform(0.05, 0.25) + dry * amount * draw.uniform(0.1, 0.4) * (ridges > 0)
    )
    relief = ridges + pressure + grain - creases(draw, zoom) * draw.uniform(0, 3) - 2 * (1 - inside)
    ink = torch.sigmoid(relief * draw.log_uniform(1.5, 6)) * step(4 * inside - 0.5)
    ink = ink * (1 - dry * amount * draw.uniform(0, 0.6))
    fill = (1 - dry) * (amount * draw.uniform(0, 0.8)).clamp(max=0.92) * inside
    return sensed(draw, ink * (1 - fill) + fill, inside, zoom, 0.5 * degradation)


def under_pressure(
    draw: Draw, ridges: Tensor, inside: Tensor, zoom: float, degradation: Tensor, dry: Tensor | None
) -> Tensor:
    """A crisp sensor, on which only pressure varies, and is highest in the middle.

    Under a light touch, ridges thin to rows of dots. Under a heavy one, valleys thin to dashes.
    """
    dry = draw.chance(0.5) if dry is None else dry
    load = degradation * torch.lerp(draw.uniform(0.4, 0.9), -draw.uniform(0.45, 0.95), dry)
    middle = (blur(inside.expand_as(ridges), 35 * zoom) - 0.65) * (1 + degradation * (1 - dry))
    pressure = load + middle * draw.uniform(0, 0.8) + draw.normal(0.1)
    pressure = pressure + draw.field(45 * zoom) * draw.uniform(0.02, 0.16)
    # Sweat pores are evenly spaced, so a matcher bridges the gaps between them. Puddles are not.
    beads = draw.field(draw.shared.uniform(1.3, 2.1) * zoom)
    beads = beads - blur(beads, 1.8 * zoom)
    grain = beads * (
        draw.uniform(0.08, 0.3) + degradation * (0.1 + draw.uniform() * (0.25 + 0.35 * dry))
    )
    grain = grain + draw.field(4 * zoom) * degradation * draw.uniform() * (0.3 - 0.2 * dry)
    folds = creases(draw, zoom) * draw.uniform(0, 2.5) * draw.chance(0.6)
    relief = ridges + pressure + grain - folds - 2 * (1 - inside)
    ink = torch.sigmoid(relief * draw.log_uniform(3.5, 12)) * step(4 * inside - 0.5)
    return sensed(draw, ink, inside, 0.75 * zoom, 0.25 * degradation)


def written_on(draw: Draw, gray: Tensor, zoom: float, share: float) -> Tensor:
    """Pen strokes on a `share` of the prints, and a card's ruled lines on as many."""
    strokes = step(1.2 - 14 * draw.field(16 * zoom).abs()) * step(draw.field(60 * zoom) - 0.6)
    tilt = draw.normal(0.1) + draw.chance(0.5) * math.pi / 2
    lines = rotate(draw.x, draw.y, tilt)[1] / (draw.log_uniform(5, 200) * zoom) + draw.uniform()
    ruled = lines % 1 < draw.uniform(0.01, 0.12)
    ink = torch.maximum(strokes * draw.chance(share), ruled * draw.chance(share))
    return gray * (1 - ink * draw.uniform(0.1, 0.9))


def sensor_window(draw: Draw, zoom: float, small_share: float) -> Tensor:
    """True on the sensor. A small one sees only a patch of the finger."""
    size = zoom * (1 - draw.chance(small_share) * draw.uniform(0.3, 0.65))
    columns = (draw.x + draw.normal(10 * zoom)).abs() < draw.uniform(85, 160) * size
    rows = (draw.y + draw.normal(12 * zoom)).abs() < draw.uniform(95, 200) * size
    return columns & rows
