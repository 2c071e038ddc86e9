"""Whole camera frames: a hand before a backdrop, with the truth about its fingertips."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from .backdrops import backdrop, varied_backdrop
from .draw import Draw, Shape, filtered, sample, spread, step, to_bytes
from .hands import Gesture, posed_hand
from .markings import marked, with_long_nails
from .photo import lens_response
from .skin import lit_skin, ridge_relief
from .surface import hand_surface

_USUAL_SKIN_LEVEL = 140
# Each gesture's share, and the range of a finger's width as a share of the frame's shorter side.
Gestures = dict[Gesture | None, tuple[float, float, float]]
_GESTURES: Gestures = {
    "tip": (0.14, 0.5, 1.3),
    "finger": (0.29, 0.07, 0.6),
    "thumb": (0.09, 0.08, 0.5),
    "two": (0.04, 0.07, 0.3),
    "together": (0.1, 0.07, 0.3),
    "apart": (0.08, 0.07, 0.25),
    "open": (0.16, 0.06, 0.14),
    "fist": (0.03, 0.07, 0.3),
    None: (0.07, 0.1, 0.5),
}


@dataclass(frozen=True)
class Shot:
    """What the scenes of one batch have in common."""

    shape: Shape
    gesture: Gesture | None  # None leaves the backdrop empty
    finger_width: float  # pixels
    degradation: float = 1  # 0 is well lit, sharp and well framed
    tone: int | None = None  # a Monk tone from 1 to 10; None draws one for each scene
    even_noise: bool = False  # noise follows the skin's brightness, so no tone's ridges suffer more
    varied: bool = False  # the wider range of hands and backdrops that the finder learns from


@dataclass(frozen=True)
class Scenes:
    rgb: Tensor  # uint8
    tones: Tensor
    hand: Tensor  # coverage from 0 to 1, like tip and spine
    tip: Tensor
    spine: Tensor  # the middle half of each tip's width, which stays apart when fingers touch
    digit: Tensor  # the tube that each pixel shows
    up: Tensor  # the direction in which it points, as x, y
    width: Tensor


def random_shot(
    rng: np.random.Generator, shape: Shape, degradation: float = 1, gestures: Gestures = _GESTURES
) -> Shot:
    shares = [share for share, _, _ in gestures.values()]
    gesture, (_, low, high) = list(gestures.items())[rng.choice(len(shares), p=shares)]
    width = min(shape) * math.exp(rng.uniform(math.log(low), math.log(high)))
    return Shot(shape, gesture, width, degradation)


def scenes(seed: int, shot: Shot, masters: Tensor, photos: Tensor | None = None) -> Scenes:
    """A scene for each row of `masters`, which holds the five digits' ridges as channels.

    Varied scenes take some of their backdrops from `photos`.
    """
    draw, rng = Draw(seed, len(masters), shot.shape, masters.device), np.random.default_rng(seed)
    width, jitter = shot.finger_width, 0.3 + 0.7 * shot.degradation
    gesture = shot.gesture or "fist"
    hands = [posed_hand(rng, gesture, width, shot.shape, jitter, shot.varied) for _ in masters]
    warp = draw.field(2.2 * width, channels=2) * draw.uniform(0, 0.13) if shot.varied else 0
    surface = hand_surface(draw, torch.from_numpy(np.stack(hands)).to(draw.device), width, warp)
    hand = surface.cover * (shot.gesture is not None)

    tones = torch.tensor([shot.tone or rng.integers(1, 11) for _ in masters])
    skin = lit_skin(draw, surface, tones, shot.degradation)
    skin = skin * ridge_relief(draw, surface, masters, shot.degradation)
    if shot.varied:
        skin = marked(draw, surface, skin)
    skin_level = ((skin * hand).sum((2, 3), True) + 100) / (hand.sum((2, 3), True) + 1)
    behind = _shadowed_backdrop(draw, skin_level, hand, shot, photos)
    if shot.varied and shot.gesture:
        behind = with_long_nails(draw, surface, behind, skin_level)
    noise = skin_level.mean(1, True) / _USUAL_SKIN_LEVEL if shot.even_noise else 1
    rgb = _exposed(draw, torch.lerp(behind, skin, hand), shot, noise)

    tube, tip = surface.tube, surface.tip * (shot.gesture is not None)
    spine = tip * step((0.5 - surface.across.abs()) * tube["end_radius"])
    radius = torch.lerp(tube["end_radius"], tube["base_radius"], 0.2)
    return Scenes(to_bytes(rgb), tones, hand, tip, spine, surface.index, surface.up, 2 * radius)


def _shadowed_backdrop(
    draw: Draw, skin_level: Tensor, hand: Tensor, shot: Shot, photos: Tensor | None
) -> Tensor:
    width = shot.finger_width
    cast = sample(hand, draw.x + draw.normal(0.6 * width), draw.y + draw.normal(0.6 * width))
    shadow = spread(cast, draw.log_uniform(0.02, 0.4) * width)
    behind = varied_backdrop(draw, skin_level, photos) if shot.varied else backdrop(draw)
    # Some backdrops are as bright as the skin, and close to it in colour too.
    wanted = skin_level * (draw.normal(0.15) + draw.normal(0.13, channels=3)).exp()
    behind = torch.lerp(
        behind,
        behind * wanted / behind.mean((2, 3), True).clamp(min=0.1),
        draw.chance(0.2 * shot.degradation),
    )
    return behind * (1 - shadow * draw.chance(0.55) * draw.uniform(0.15, 0.8))


def _exposed(draw: Draw, rgb: Tensor, shot: Shot, noise: Tensor | float) -> Tensor:
    degradation = shot.degradation
    gain = (
        draw.normal(0.15 * degradation) + draw.normal(0.02 + 0.035 * degradation, channels=3)
    ).exp()
    gain = gain * (1 - draw.chance(0.15 * degradation) * draw.uniform(0.4, 0.82))
    gain = gain * (1 + draw.chance(0.12 * degradation) * draw.uniform(0.1, 0.6))
    defocus = (
        0.35 + draw.chance(0.25 * degradation) * draw.log_uniform(0.005, 0.07) * shot.finger_width
    )
    shake = draw.chance(0.1 * degradation) * draw.uniform(0, 0.25) * shot.finger_width
    margin = min(shot.shape) // 16  # keeps one edge from blurring into the opposite one
    padded = F.pad(rgb * gain, (margin,) * 4, "replicate")
    rgb = filtered(padded, lens_response(draw, padded, defocus, shake))
    rgb = rgb[..., margin : margin + shot.shape[0], margin : margin + shot.shape[1]]
    return rgb + draw.noise() * noise * draw.log_uniform(0.3, 1.2 + 2 * degradation)
