"""Captures as users really make them, with every degradation mixed in at its own rate.

`fingers` holds three planes for each: the ridges to show, the clean ones, and where there are any.
`zoom` is the image's pixels per master pixel. `degradation` runs from 0, a careful capture, to 1.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from .contact import contact_print, creases, sensor_window, written_on
from .draw import Draw, blur, sample, step
from .photo import fingerphoto, in_raking_light, partly_shadowed
from .placement import Placement, dragged, photographed, pressed, rolled_and_pitched, swiped
from .processing import jpeg, phone_processed

Sensor = Callable[[Draw, Tensor, Tensor, float, Tensor], Tensor]

# How far the scale strays between captures.
_PHOTO_SCATTER, _PRINT_SCATTER = 0.1, 0.06


@dataclass(frozen=True)
class Capture:
    gray: Tensor
    mask: Tensor  # what a crop would keep: a tip's traced outline, or a sensor's window
    place: Placement
    inside: Tensor  # 1 where the mask shows ridged skin
    truth: Tensor  # the clean ridges there, and 0 elsewhere
    trust: Tensor  # in the truth's phase, for each image


def phone_photo(
    draw: Draw, fingers: Tensor, turn: Tensor, zoom: float, degradation: Tensor
) -> Capture:
    """Already mirrored, so that it lies as the finger's print does."""
    place = rolled_and_pitched(draw, photographed(draw, zoom, turn, _PHOTO_SCATTER))
    ridges, truth, present = sample(fingers, place.x, place.y).split(1, dim=1)
    raking = draw.chance(0.2)
    ridges = in_raking_light(draw, ridges, zoom, raking * draw.uniform(0.3, 0.8))
    # Light decides whether ridges show bright or dark, and may change its mind across a finger.
    # The truth follows the bright lines.
    reversal = step(draw.ramp() / (80 * zoom) - draw.uniform(0, 1.2)) * draw.chance(0.08)
    polarity = (2 * draw.chance(0.75) - 1) * (1 - 2 * reversal)
    ridges = ridges - creases(draw, zoom) * draw.chance(0.35) * draw.uniform(0.5, 2)

    gray = fingerphoto(draw, ridges * polarity, place, zoom, degradation)
    gray = phone_processed(draw, partly_shadowed(draw, gray, zoom, share=0.2), zoom)
    mask = blur(place.inside, 4.0 * zoom) > draw.uniform(0.2, 0.97)
    inside = place.inside * present * mask
    return Capture(gray, mask, place, inside, truth * polarity * inside, 1 - 0.8 * raking)


def field_print(
    draw: Draw,
    fingers: Tensor,
    turn: Tensor,
    zoom: float,
    degradation: Tensor,
    sensor: Sensor = contact_print,
) -> Capture:
    """Strangers' prints share writing, ruled lines and a window's shape, which must not count."""
    place = pressed(draw, zoom, turn, draw.uniform(10, 50), _PRINT_SCATTER)
    place = dragged(draw, place, zoom, draw.chance(0.25) * draw.uniform(0, 3.5))
    place = swiped(draw, place, zoom, share=0.06)
    ridges, truth, present = sample(fingers, place.x, place.y).split(1, dim=1)
    touching = place.inside * present

    gray = written_on(draw, sensor(draw, ridges, touching, zoom, degradation), zoom, share=0.1)
    gray = blur(gray, draw.chance(0.12) * draw.uniform(0.8, 2.2) * zoom)
    gray = jpeg(draw, gray, draw.log_uniform(3, 30), share=0.15)
    mask = sensor_window(draw, zoom, small_share=0.15)
    inside = touching * mask
    return Capture(gray, mask, place, inside, truth * inside, torch.ones_like(turn))
