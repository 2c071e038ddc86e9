"""The surface of a posed hand, as a camera sees it."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from .draw import Draw, rotate, step
from .hands import DIGITS, Tube


@dataclass(frozen=True)
class Surface:
    """The tube nearest the camera at each pixel, and where on it the pixel lies."""

    tube: dict[str, Tensor]
    index: Tensor
    across: Tensor  # -1 to 1
    from_end: Tensor
    height: Tensor
    cover: Tensor
    finger_width: float  # pixels

    @property
    def joints(self) -> Tensor:
        """0 at a digit's end, and 1 at its first crease."""
        tip_length = self.tube["tip_length"]
        return self.from_end / torch.where(tip_length > 0, tip_length, self.finger_width)

    @property
    def on_digit(self) -> Tensor:
        """Whether the pixel shows the palm side of a raised digit."""
        return self.tube["tip_length"] > 0

    @property
    def tip(self) -> Tensor:
        return self.cover * step(self.tube["tip_length"] - self.from_end) * self.on_digit

    @property
    def up(self) -> Tensor:
        """The direction in which each pixel's tip points, as x, y."""
        tube = self.tube
        heading = tube["angle"] + tube["bend"] * (tube["length"] - tube["tip_length"] / 2)
        return torch.cat([heading.sin(), -heading.cos()], 1)


def hand_surface(draw: Draw, hands: Tensor, width: float, warp: Tensor | float = 0) -> Surface:
    """`warp` bends the whole hand, in finger widths along x and y."""
    tube = dict(zip(Tube._fields, hands[..., None, None].unbind(2), strict=True))
    wobble = draw.field(0.9 * width, channels=2) * draw.uniform(0.005, 0.028) * width + warp * width
    x, y = draw.x + wobble[:, :1], draw.y + wobble[:, 1:]
    aside, along = rotate(x - tube["x"], y - tube["y"], -tube["angle"])
    along = -along
    inner = torch.minimum(along.clamp(min=0), tube["length"])
    radius = torch.lerp(tube["base_radius"], tube["end_radius"], inner / tube["length"])
    from_end = tube["length"] - along
    radius[:, :DIGITS] *= _girth({k: x[:, :DIGITS] for k, x in tube.items()}, from_end[:, :DIGITS])
    across = (aside - tube["bend"] / 2 * inner.square()) / radius
    beyond = (1 - from_end / (tube["cap"] * tube["end_radius"])).clamp_(min=0)
    reach = across.square() + (beyond + (along / tube["base_radius"]).clamp_(max=0)).square()
    depth = (1 - reach) * radius / 2  # near the outline, the distance inside it
    height = (1 - reach).clamp_(min=0).sqrt_() * radius * tube["plumpness"] + tube["lift"]
    index = torch.where(depth > 0, height, depth).max(1, keepdim=True).indices

    chosen = hands.transpose(1, 2).gather(2, index.flatten(2).expand(-1, hands.shape[2], -1))
    nearest = dict(zip(Tube._fields, chosen.unflatten(2, draw.shape).split(1, 1), strict=True))
    cover = step(depth.amax(1, keepdim=True))
    maps = (values.gather(1, index) for values in (across, from_end, height))
    across, from_end, height = maps
    return Surface(nearest, index, across.clamp(-1, 1), from_end, height, cover, width)


def _girth(digit: dict[str, Tensor], from_end: Tensor) -> Tensor:
    """Relative to a straight taper."""
    joints = (from_end / digit["tip_length"].clamp(min=1)).clamp_(0, 2.5)
    neck = (1 - ((joints - 1.4) / 0.55).square()).clamp_(min=0).square_() * digit["neck"]
    return (
        1
        - digit["waist"] * torch.cos(2 * math.pi * joints)
        - digit["swell"] * (joints - 0.5)
        - neck
    )
