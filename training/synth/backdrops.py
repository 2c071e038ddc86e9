"""What lies behind a hand: walls, desks, cloth, stone and clutter, often near skin's colour."""

import torch
from torch import Tensor

from .draw import Draw, rotate, step


def _paint(draw: Draw) -> Tensor:
    level = 255 * draw.uniform(0.02, 1) ** 1.2
    tint = (draw.normal(1, channels=3) * draw.log_uniform(0.015, 0.5)).exp()
    warmth = torch.tensor([0.2, -0.02, -0.32], device=draw.device).view(1, 3, 1, 1)
    return level * tint * (warmth * draw.chance(0.3) * draw.uniform(0.3, 2)).exp()


def backdrop(draw: Draw) -> Tensor:
    """RGB levels."""
    size = min(draw.shape)
    sway = draw.field(size / 3)
    x, y = draw.x / size + 0.015 * sway, draw.y / size
    busy = draw.uniform(0, 1.1)

    image = _paint(draw).expand(-1, -1, *draw.shape)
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
        paint = torch.lerp(
            _paint(draw), image[..., :1, :1] * draw.uniform(0.3, 1.5), draw.chance(0.3)
        )
        image = torch.lerp(image, paint, cover)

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
