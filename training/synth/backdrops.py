"""What lies behind a hand: walls, desks, cloth, stone and clutter, often near skin's colour."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from .draw import Draw, blur, rotate, sample, step

PHOTO_SHAPE = (512, 768)
_LEAVES, _LEAF_COLOURS = 40, 5


def paint(draw: Draw) -> Tensor:
    level = 255 * draw.uniform(0.02, 1) ** 1.2
    tint = (draw.normal(1, channels=3) * draw.log_uniform(0.015, 0.5)).exp()
    warmth = draw.colour(0.2, -0.02, -0.32)
    return level * tint * (warmth * draw.chance(0.3) * draw.uniform(0.3, 2)).exp()


def backdrop(draw: Draw) -> Tensor:
    """RGB levels."""
    size = min(draw.shape)
    sway = draw.field(size / 3)
    x, y = draw.x / size + 0.015 * sway, draw.y / size
    busy = draw.uniform(0, 1.1)

    image = paint(draw).expand(-1, -1, *draw.shape)
    for shape in range(7):
        across, along = rotate(x - draw.normal(0.4), y - draw.normal(0.4), draw.angle())
        half = draw.log_uniform(0.015, 0.4)
        if shape < 2:
            outside = across
        elif shape < 5:
            outside = torch.maximum(across.abs() - half, along.abs() - draw.uniform(0.1, 1.5))
        else:
            outside = torch.hypot(across, along * draw.uniform(0.55, 1)) - half
        cover = step(-outside * size / draw.log_uniform(1, size / 12)) * draw.chance(0.6 * busy)
        colour = torch.lerp(
            paint(draw), image[..., :1, :1] * draw.uniform(0.3, 1.5), draw.chance(0.3)
        )
        image = torch.lerp(image, colour, cover)

    speckle = draw.field(size / 110) * draw.uniform() + draw.field(size / 30) * draw.uniform()
    speckle = speckle + draw.field(size / 9) * draw.uniform()
    pattern = torch.lerp(speckle, torch.tanh(4 * (speckle - draw.normal(0.8))), draw.chance(0.35))
    rings = rotate(x, y, draw.angle())[0] + sway * draw.uniform(0, 0.05)
    rings = rings * draw.log_uniform(15, 200)
    grain = torch.sin(rings + 2 * torch.sin(0.37 * rings) + 0.5 * speckle)
    texture = pattern * draw.log_uniform(0.01, 0.35) * draw.chance(0.75)
    texture = texture + grain * draw.log_uniform(0.03, 0.3) * draw.chance(0.3)
    light = draw.field(size / 1.5, channels=3) * draw.uniform(0, 0.05) + sway * draw.uniform(
        0, 0.15
    )
    return image * (texture * draw.uniform(0.8, 1.2, channels=3) + light).exp()


def varied_backdrop(draw: Draw, skin_level: Tensor, photos: Tensor | None) -> Tensor:
    """One of four kinds for each scene. `photos` are RGB bytes of `PHOTO_SHAPE`."""
    kinds: list[Callable[[Draw, slice], Tensor]] = [
        lambda part, _: backdrop(part),
        lambda part, _: _dead_leaves(part),
        lambda part, rows: _beige_wall(part, skin_level[rows]),
    ]
    if photos is not None:
        kinds.append(lambda part, _: _photographed(part, photos))
    first, drawn = (
        int(draw.shared.integers(len(kinds))),
        torch.empty(draw.count, 3, *draw.shape, device=draw.device),
    )
    for offset in range(min(len(kinds), draw.count)):
        rows = slice(offset, None, len(kinds))
        part = draw.another(len(drawn[rows]))
        drawn[rows] = kinds[(first + offset) % len(kinds)](part, rows)
    return drawn


def _beige_wall(draw: Draw, skin_level: Tensor) -> Tensor:
    warmth = draw.colour(1, 0, -0.7) * draw.uniform(-0.06, 0.3) + draw.normal(0.025, channels=3)
    light = draw.field(min(draw.shape) / 2) * draw.uniform(0.02, 0.25)
    return skin_level.mean(1, True) * draw.log_uniform(0.55, 1.7) * (warmth + light).exp()


def _dead_leaves(draw: Draw) -> Tensor:
    """Shaded shapes of every size that hide one another, which have a photo's statistics."""

    def each_leaf(low: float, high: float) -> Tensor:
        return draw.uniform(low, high, _LEAVES)

    size = min(draw.shape)
    sway = draw.field(size / 4, channels=2) * draw.uniform(0, 0.09)
    x = draw.x / size + sway[:, :1] - draw.normal(0.55, _LEAVES)
    y = draw.y / size + sway[:, 1:] - draw.normal(0.4, _LEAVES)
    turn = draw.angle() + each_leaf(-math.pi, math.pi) * draw.chance(0.6)
    half = each_leaf(math.log(0.015), math.log(0.5)).exp().sort(1, descending=True).values
    across, along = rotate(x, y, turn)
    across, along = across.square() / half.square(), (along * (each_leaf(0.1, 1) / half)).square()
    cornered = each_leaf(0, 1) < draw.uniform()
    reach = torch.where(cornered, torch.maximum(across, along), across + along)

    fallen = each_leaf(0, 1) < draw.uniform(0.15, 1)
    top = ((reach < 1) * (fallen.cumsum(1) * fallen).byte()).max(1, keepdim=True).indices

    def on_top(values: Tensor) -> Tensor:
        return values.expand(-1, -1, *draw.shape).gather(1, top)

    palette = torch.stack([paint(draw) for _ in range(_LEAF_COLOURS)], 2)
    colours = palette.repeat(1, 1, _LEAVES // _LEAF_COLOURS, 1, 1).unbind(1)
    shade = (1 - on_top(reach).clamp(max=1) * on_top(draw.normal(0.3, _LEAVES))).clamp(min=0.1)
    grain = draw.field(size / 25) * on_top(each_leaf(0, 0.2)) * draw.uniform()
    light = shade * (grain + on_top(draw.normal(0.25, _LEAVES))).exp()
    return blur(torch.cat([on_top(x) for x in colours], 1) * light, draw.log_uniform(0.4, 3.5))


def _photographed(draw: Draw, photos: Tensor) -> Tensor:
    """A turned part of a photo, in other light."""
    chosen = photos[(draw.uniform().flatten() * len(photos)).long()].float()
    reach = draw.log_uniform(52, 220)  # from the part's centre to its corners, in the photo
    scale = reach / (math.hypot(*draw.shape) / 2)
    x, y = rotate(draw.x * scale * draw.sign(), draw.y * scale, draw.angle())
    down, right = (draw.uniform(-1, 1) * (side / 2 - 1 - reach) for side in PHOTO_SHAPE)
    light = (draw.normal(0.3) + draw.normal(0.12, channels=3)).exp()
    return blur(sample(chosen, x + right, y + down), draw.log_uniform(0.3, 2.5)) * light
