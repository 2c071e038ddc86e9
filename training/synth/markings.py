"""What makes real hands unlike: uneven colour, wrinkles, stains, rings, nails and patchy light."""

import torch
from torch import Tensor
from torch.nn import functional as F

from .backdrops import paint
from .draw import Draw, sample, step
from .surface import Surface

_ABSORPTION = (0.5, 1.0, 1.35)  # where skin darkens it loses more blue than red


def marked(draw: Draw, surface: Surface, skin: Tensor) -> Tensor:
    shade = _pigment(draw, surface) + _lines(draw, surface)
    skin = skin * (_tints(draw, surface) - shade * draw.colour(*_ABSORPTION)).exp()
    return _soiled_and_adorned(draw, surface, skin) * _patchy_light(draw, surface)


def _tints(draw: Draw, surface: Surface) -> Tensor:
    """The log of a colour for the whole hand, its tips, their ends, and blotches."""
    joints = surface.joints
    parts = (
        0.16,
        0.16 * step((joints - 1) * draw.log_uniform(1, 6)),
        0.14 * step(2 - 5 * joints),
        0.07 * draw.field(0.5 * surface.finger_width),
    )
    absorption = draw.colour(*_ABSORPTION)
    tints = [x * (draw.normal(1) * absorption + draw.normal(0.3, channels=3)) for x in parts]
    return sum(tints[1:], tints[0])


def _pigment(draw: Draw, surface: Surface) -> Tensor:
    """Darker towards a finger's rim, and on many hands in the first crease."""
    width = surface.finger_width
    rim = surface.across.abs() ** draw.uniform(1.4, 6) * draw.uniform(-0.25, 0.7)
    from_crease = (
        surface.from_end - surface.tube["tip_length"] + 0.025 * width * draw.field(width / 3)
    )
    crease = (1 - from_crease.abs() / (draw.uniform(0.03, 0.12) * width + 0.5)).clamp(min=0)
    return rim + crease * surface.on_digit * draw.chance(0.35) * draw.uniform(0.2, 0.9)


def _lines(draw: Draw, surface: Surface) -> Tensor:
    """Wrinkles around the joints, and veins."""
    width, joints = surface.finger_width, surface.joints
    phase = surface.from_end / width * draw.uniform(25, 70) + 3 * draw.field(0.5 * width)
    near_joint = step(1.2 - (joints - joints.round()).abs() * draw.uniform(4, 12)) * (joints > 0.6)
    wrinkles = phase.sin().clamp(min=0) * near_joint * draw.chance(0.6) * draw.uniform(0, 0.42)
    veins = step(1 - draw.field(0.7 * width).abs() * width / 1.5)
    return wrinkles + veins * draw.chance(0.4) * draw.uniform(0, 0.16)


def _soiled_and_adorned(draw: Draw, surface: Surface, skin: Tensor) -> Tensor:
    width = surface.finger_width
    stain = step(3 * draw.field(0.6 * width) - 4) * draw.chance(0.08) * draw.uniform(0.2, 0.8)
    band = step((0.09 - (surface.joints - draw.uniform(2.1, 2.5)).abs()) * width)
    ring = band * surface.on_digit * draw.chance(0.08)
    return torch.lerp(torch.lerp(skin, paint(draw) / 2, stain), paint(draw), ring)


def _patchy_light(draw: Draw, surface: Surface) -> Tensor:
    """Shadows across the hand, and a flash that falls off behind the nearest tip."""
    edge = draw.field(2 * surface.finger_width) * draw.log_uniform(1.5, 8)
    shadow = step(edge - 1.5) * draw.chance(0.35) * draw.uniform(0.15, 0.7)
    near = step(1.5 - surface.joints * draw.uniform(0.3, 1.5))
    flash = near * draw.chance(0.15) * draw.uniform(0.2, 1.1)
    return (1 - shadow * draw.colour(*_ABSORPTION).sqrt()) * flash.exp()


def with_long_nails(draw: Draw, surface: Surface, behind: Tensor, skin_level: Tensor) -> Tensor:
    """The backdrop, with the nails that show past the ends of some fingers."""
    width, tip = surface.finger_width, surface.tip
    forward = F.normalize((surface.up * tip).sum((2, 3), True), dim=1)
    reach = forward * draw.uniform(0.04, 0.22) * width
    plate = tip * step((0.8 - surface.across.abs()) * width)
    nails = sample(plate, draw.x - reach[:, :1], draw.y - reach[:, 1:]) * draw.chance(0.3)
    varnish = torch.lerp(skin_level, paint(draw), draw.uniform(0, 0.8))
    return torch.lerp(behind, varnish, nails * draw.uniform(0.6, 1))
