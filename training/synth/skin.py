"""A hand's skin: its colour, shading, creases and ridges."""

import torch
from torch import Tensor

from edgefq.fingers.crop import RIDGES_ACROSS_A_FINGER
from edgefq.runtime.contract import RIDGE_PERIOD

from .draw import Draw, sample, spread, step
from .hands import DIGITS
from .masters import MASTER_SHAPE
from .photo import skin_relief
from .surface import Surface

# The ten swatches of the Monk Skin Tone Scale (Ellis Monk and Google, CC BY 4.0).
MONK_TONES = (
    (246, 237, 228),
    (243, 231, 219),
    (247, 234, 208),
    (234, 218, 186),
    (215, 189, 150),
    (160, 126, 86),
    (130, 92, 67),
    (96, 65, 52),
    (58, 49, 42),
    (41, 36, 32),
)
_MASTER_WIDTH = RIDGES_ACROSS_A_FINGER * RIDGE_PERIOD  # of a finger, in a master's pixels


def lit_skin(draw: Draw, surface: Surface, tones: Tensor, degradation: float) -> Tensor:
    """RGB levels, for Monk tones from 1 to 10."""
    colour = draw.colour
    width, tube = surface.finger_width, surface.tube
    tone = torch.tensor(MONK_TONES, dtype=torch.float32)[tones - 1, :, None, None].to(draw.device)
    # Palms are paler and pinker than the backs of hands, most of all on dark skin.
    palm = torch.lerp(0.9 * tone, colour(225, 155, 140), draw.uniform(0.1, 0.7))
    palm = palm * colour(0.04, -0.05, 0.03).mul(draw.normal(1)).exp()
    back = torch.lerp(palm, palm * colour(0.74, 0.62, 0.5), draw.uniform(0.1, 1.2))
    albedo = torch.lerp(palm, back, tube["back"])
    nail = step((0.62 - surface.across.abs()) * width / 2) * step(0.75 * width - surface.from_end)
    albedo = torch.lerp(albedo, 1.12 * palm + 12, nail * tube["nail"])
    flush = draw.field(0.45 * width) * draw.uniform(0.2, 1)
    flush = flush + draw.normal(1) * step(1.3 - surface.from_end / width)
    albedo = albedo * (1 - colour(0.03, 0.085, 0.06) * flush)

    rise_y, rise_x = torch.gradient(surface.height, dim=(2, 3))
    facing = (1 + rise_x.square() + rise_y.square()).rsqrt()
    lit = facing * (1 + rise_x * draw.normal(0.45) + rise_y * draw.normal(0.45))
    hollow = (spread(surface.height, 0.18 * width) - surface.height) / width
    shade = torch.lerp(torch.ones_like(lit), lit.clamp(0, 1.2), draw.uniform(0.15, 0.8))
    shade = (
        shade
        * (1 - (hollow * draw.uniform(1, 6)).clamp(0, 0.7))
        * (1 - _folds(draw, surface, width))
    )
    shade = shade * (draw.field(2.5 * width) * draw.uniform(0, 0.18)).exp()
    shine = (
        (lit - 0.85).clamp(0, 0.3)
        * step(draw.field(0.4 * width))
        * draw.log_uniform(20, 200 + 200 * degradation)
    )
    return albedo * shade + shine


def _folds(draw: Draw, surface: Surface, width: float) -> Tensor:
    """How much the joints' creases and the palm's lines darken the skin."""
    tip_length = surface.tube["tip_length"]
    along = surface.from_end + draw.normal(0.04) * width * surface.across.square()
    thickness = draw.uniform(0.012, 0.05) * width + 0.4
    uneven = 1 + 0.35 * draw.field(0.3 * width)
    second = draw.uniform(1.7, 1.95)
    joints = (1, second, second + draw.uniform(0, 0.16), draw.uniform(2.6, 2.9))
    folds = torch.zeros_like(along)
    for joint in joints:
        line = (1 - (along - joint * tip_length).abs() / (2 * thickness)).clamp_(min=0)
        folds = folds + line * draw.log_uniform(0.04, 0.45)
    lines = (1 - draw.field(1.8 * width).abs() * width / (2 * thickness)).clamp_(min=0)
    palm = surface.tube["plumpness"] < 1
    return uneven * (folds * (tip_length > 0) + lines * palm * draw.uniform(0, 0.35))


def ridge_relief(draw: Draw, surface: Surface, masters: Tensor, degradation: float) -> Tensor:
    """A factor on the skin's brightness."""
    zoom = surface.finger_width / _MASTER_WIDTH
    resolved = min(zoom * RIDGE_PERIOD - 2, 1)  # a sensor loses ridges finer than two pixels
    mottle = 1 + draw.field(max(7 * zoom, 1)) * draw.log_uniform(0.004, 0.05)
    if resolved <= 0:
        return mottle
    tube, across = surface.tube, surface.across
    height, width = MASTER_SHAPE
    # The digits' masters lie side by side. A photo is the mirror image of a print.
    x = -across * (1 + 0.18 * across.square()) * tube["end_radius"] / zoom
    x = x.clamp(-width / 2, width / 2) + (surface.index % DIGITS - DIGITS // 2) * width
    y = (surface.from_end - tube["tip_length"] / 2) / zoom
    y = height / 2 - ((y + height / 2) % (2 * height) - height).abs()  # repeats down the finger
    ridges = sample(torch.cat(masters.split(1, 1), 3), x, y) * (tube["back"] == 0)
    contrast = draw.log_uniform(0.06 - 0.04 * degradation, 0.11) * resolved
    return mottle + contrast * skin_relief(draw, ridges, across, zoom)
