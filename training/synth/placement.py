"""Where each pixel of an impression lies on its finger, in the master's pixels from its centre."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from .draw import Draw, rotate, step


@dataclass(frozen=True)
class Placement:
    x: Tensor
    y: Tensor
    inside: Tensor  # 1 on the finger, falling to 0 at its outline
    slope: Tensor  # how far the surface turns from the viewer: -1 to 1, across the finger

    def moved(self, by: Tensor) -> "Placement":
        return replace(self, x=self.x + by[:, :1], y=self.y + by[:, 1:])


def _posed(draw: Draw, zoom: float, turn: Tensor, scatter: float) -> tuple[Tensor, Tensor]:
    scale = draw.normal(scatter).exp() / zoom
    x, y = rotate(draw.x * scale, draw.y * scale, turn)
    return x * draw.normal(0.4 * scatter).exp(), y


def pressed(
    draw: Draw, zoom: float, turn: Tensor, offset: Tensor | float, scatter: float = 0.01
) -> Placement:
    """A finger on a platen, about `offset` master pixels off centre.

    `zoom` is the image's pixels per master pixel, and `scatter` its relative deviation.
    """
    x, y = _posed(draw, zoom, turn, scatter)
    x, y = x + draw.normal(8), y + draw.normal(8)
    half_width = draw.uniform(62, 125)
    half_height = half_width * draw.uniform(1.1, 1.6)
    across, along = x / half_width, y / half_height
    along = along.square()
    reach = across.square() + torch.lerp(along, along.square(), draw.uniform())
    inside = step((1 - reach + 0.06 * draw.field(22 * zoom)) * draw.log_uniform(2, 12))

    # Turning the finger while it presses twists the middle against the rim.
    x, y = rotate(x, y, draw.normal(0.15) * draw.chance(0.25) * reach.clamp(max=1.5))
    stretch = draw.field(85 * zoom, channels=2) * draw.uniform(0.8, 4.4)
    x = x + stretch[:, :1] + draw.normal(0.7) * offset
    y = y + stretch[:, 1:] + (draw.normal(1.0) - 0.3) * offset
    return Placement(x, y, inside, torch.zeros_like(turn))


def photographed(draw: Draw, zoom: float, turn: Tensor, scatter: float = 0.01) -> Placement:
    """A fingertip in the air: ridges crowd towards its sides, as on a cylinder."""
    x, y = _posed(draw, zoom, turn, scatter)
    half_width, half_length = draw.uniform(95, 155), draw.uniform(140, 190)
    cap = ((-y - half_length) / (half_width * draw.uniform(1, 1.5)) + 1).clamp(min=0)
    across = x / (half_width * (1 + draw.uniform(0, 7e-4) * y))
    reach = (across.square() + cap.square()).sqrt()
    inside = step((1 - reach) * half_width * zoom) * step(half_length * draw.uniform(0.75, 1) - y)

    squeeze = 1 + draw.uniform(0.1, 0.3) * reach.clamp(max=1).square()
    x = x * squeeze * 0.96 + draw.normal(14)
    y = y - 25 * cap.square() + draw.normal(14)
    return Placement(x, y, inside, across.clamp(-1, 1))


def rolled_and_pitched(draw: Draw, place: Placement) -> Placement:
    """A finger that does not face a close lens squarely: its nearer parts look larger."""
    x, y = place.x, place.y
    rolled = x * (draw.normal(0.04).exp() + x * draw.normal(4e-4)) + draw.normal(16)
    pitched = y * (draw.normal(0.045).exp() + y * draw.normal(2.5e-4))
    return replace(
        place, x=rolled + y * draw.normal(0.035), y=pitched + x.square() * draw.normal(4e-4)
    )


def dragged(draw: Draw, place: Placement, zoom: float, pixels: Tensor) -> Placement:
    """Skin that grips the platen while the finger slips, and is stretched by about `pixels`."""
    return place.moved(draw.field(70 * zoom, channels=2) * pixels)


def swiped(draw: Draw, place: Placement, zoom: float, share: float) -> Placement:
    """A swipe sensor joins rows that it read at an uneven speed."""
    unevenness = draw.chance(share) * draw.uniform(0.5, 2.2)
    return place.moved(draw.field(14 * zoom, channels=2)[..., :1] * unevenness)
