"""Contact prints as whole files: a patch that fills a small sensor, a slap, a print on a page."""

import math

import torch
from torch import Tensor

from .contact import contact_print, live_scan, written_on
from .draw import Draw, rotate, sample
from .placement import pressed

_SLAP = (
    (-1.5, 90),
    (-0.5, 30),
    (0.5, 30),
    (1.5, 90),
)  # finger spacings aside, and master pixels down
_FINGER_SPACING = 215


def printed_page(draw: Draw, fingers: Tensor, zoom: float, slap: bool) -> Tensor:
    """Grey levels. `fingers` holds each page's ridges, their clean form and their mask."""
    height, width = draw.shape
    turn = (draw.uniform(0, 4).floor() + draw.normal(0.15)) * math.pi / 2
    right, down = draw.normal(0.1 * width), draw.normal(0.06 * height)
    ridges = inside = torch.zeros_like(turn)
    for number, (aside, lower) in enumerate(_SLAP if slap else [(0, 0)]):
        x, y = rotate(turn.new_full((), aside * _FINGER_SPACING), turn.new_full((), lower), -turn)
        place = pressed(draw.centred_on(right + x * zoom, down + y * zoom), zoom, turn, offset=22)
        pattern, _, present = sample(fingers.roll(number, 0), place.x, place.y).split(1, dim=1)
        ridges = ridges + pattern * place.inside
        inside = torch.maximum(inside, place.inside * present)

    sensor = live_scan if draw.shared.random() < 0.5 else contact_print
    gray = written_on(draw, sensor(draw, ridges, inside, zoom, draw.uniform(0, 1.2)), zoom, 0.1)
    off_centre = (2 * draw.x / width).square() + (2 * draw.y / height).square()
    gray = gray * (1 - off_centre * draw.chance(0.4) * draw.uniform(0, 0.4))
    return torch.lerp(gray, 255 - gray, draw.chance(0.08))
