"""Whole camera frames: a hand before a backdrop, with the truth about its fingertips."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from edgefq.fingers.crop import RIDGES_ACROSS_A_FINGER
from edgefq.runtime.contract import RIDGE_PERIOD

from .backdrops import backdrop
from .draw import Draw, Shape, blur, filtered, rotate, sample, step, to_bytes
from .hands import DIGITS, Gesture, Tube, posed_hand
from .masters import MASTER_SHAPE
from .photo import lens_response, skin_relief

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
_USUAL_SKIN_LEVEL = 140
_MASTER_WIDTH = RIDGES_ACROSS_A_FINGER * RIDGE_PERIOD  # of a finger, in a master's pixels
# Each gesture's share, and the range of a finger's width as a share of the frame's shorter side.
_GESTURES: dict[Gesture | None, tuple[float, float, float]] = {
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
    harm: float = 1  # 0 is well lit, sharp and well framed
    tone: int | None = None  # a Monk tone from 1 to 10; None draws one for each scene
    even_noise: bool = False  # noise follows the skin's brightness, so no tone's ridges suffer more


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


@dataclass(frozen=True)
class _Surface:
    """The tube nearest the camera at each pixel, and where on it the pixel lies."""

    tube: dict[str, Tensor]
    index: Tensor
    across: Tensor  # -1 to 1
    from_end: Tensor
    height: Tensor
    cover: Tensor


def random_shot(rng: np.random.Generator, shape: Shape, harm: float = 1) -> Shot:
    shares = [share for share, _, _ in _GESTURES.values()]
    gesture, (_, low, high) = list(_GESTURES.items())[rng.choice(len(shares), p=shares)]
    width = min(shape) * math.exp(rng.uniform(math.log(low), math.log(high)))
    return Shot(shape, gesture, width, harm)


def scenes(seed: int, shot: Shot, masters: Tensor) -> Scenes:
    """A scene for each row of `masters`, which holds the five digits' ridges as channels."""
    draw, rng = Draw(seed, len(masters), shot.shape, masters.device), np.random.default_rng(seed)
    jitter = 0.3 + 0.7 * shot.harm
    gesture = shot.gesture or "fist"
    hands = [posed_hand(rng, gesture, shot.finger_width, shot.shape, jitter) for _ in masters]
    surface = _surface(draw, torch.from_numpy(np.stack(hands)).to(draw.device), shot.finger_width)
    hand = surface.cover * (shot.gesture is not None)

    tones = torch.tensor([shot.tone or rng.integers(1, 11) for _ in masters])
    skin = _skin(draw, surface, shot, tones) * _relief(draw, surface, shot, masters)
    scene = torch.lerp(_shadowed_backdrop(draw, skin, hand, shot), skin, hand)
    level = (skin.mean(1, True) * hand).sum((2, 3), True) / (hand.sum((2, 3), True) + 1)
    rgb = _exposed(draw, scene, shot, noise=level / _USUAL_SKIN_LEVEL if shot.even_noise else 1)

    tube = surface.tube
    tip = hand * step(tube["tip_length"] - surface.from_end) * (tube["tip_length"] > 0)
    spine = tip * step((0.5 - surface.across.abs()) * tube["end_radius"])
    heading = tube["angle"] + tube["bend"] * (tube["length"] - tube["tip_length"] / 2)
    up = torch.cat([heading.sin(), -heading.cos()], 1)
    radius = torch.lerp(tube["end_radius"], tube["base_radius"], 0.2)
    return Scenes(to_bytes(rgb), tones, hand, tip, spine, surface.index, up, 2 * radius)


def _surface(draw: Draw, hands: Tensor, width: float) -> _Surface:
    tube = dict(zip(Tube._fields, hands[..., None, None].unbind(2), strict=True))
    wobble = draw.field(0.9 * width, channels=2) * draw.uniform(0.005, 0.028) * width
    x, y = draw.x + wobble[:, :1], draw.y + wobble[:, 1:]
    aside, along = rotate(x - tube["x"], y - tube["y"], -tube["angle"])
    along = -along
    inner = torch.minimum(along.clamp(min=0), tube["length"])
    radius = torch.lerp(tube["base_radius"], tube["end_radius"], inner / tube["length"])
    across = (aside - tube["bend"] / 2 * inner.square()) / radius
    from_end = tube["length"] - along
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
    return _Surface(nearest, index, across.clamp(-1, 1), from_end, height, cover)


def _skin(draw: Draw, surface: _Surface, shot: Shot, tones: Tensor) -> Tensor:
    def colour(*channels: float) -> Tensor:
        return torch.tensor(channels, dtype=torch.float32, device=draw.device).view(1, 3, 1, 1)

    width, tube = shot.finger_width, surface.tube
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
    hollow = (_spread(surface.height, 0.18 * width) - surface.height) / width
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
        * draw.log_uniform(20, 200 + 200 * shot.harm)
    )
    return albedo * shade + shine


def _folds(draw: Draw, surface: _Surface, width: float) -> Tensor:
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


def _relief(draw: Draw, surface: _Surface, shot: Shot, masters: Tensor) -> Tensor:
    zoom = shot.finger_width / _MASTER_WIDTH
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
    contrast = draw.log_uniform(0.06 - 0.04 * shot.harm, 0.11) * resolved
    return mottle + contrast * skin_relief(draw, ridges, across, zoom)


def _shadowed_backdrop(draw: Draw, skin: Tensor, hand: Tensor, shot: Shot) -> Tensor:
    width = shot.finger_width
    cast = sample(hand, draw.x + draw.normal(0.6 * width), draw.y + draw.normal(0.6 * width))
    shadow = _spread(cast, draw.log_uniform(0.02, 0.4) * width)
    behind = backdrop(draw)
    # Some backdrops are as bright as the skin, and close to it in colour too.
    wanted = ((skin * hand).sum((2, 3), True) + 100) / (hand.sum((2, 3), True) + 1)
    wanted = wanted * (draw.normal(0.15) + draw.normal(0.13, channels=3)).exp()
    behind = torch.lerp(
        behind, behind * wanted / behind.mean((2, 3), True), draw.chance(0.2 * shot.harm)
    )
    return behind * (1 - shadow * draw.chance(0.55) * draw.uniform(0.15, 0.8))


def _exposed(draw: Draw, rgb: Tensor, shot: Shot, noise: Tensor | float) -> Tensor:
    harm = shot.harm
    gain = (draw.normal(0.15 * harm) + draw.normal(0.02 + 0.035 * harm, channels=3)).exp()
    gain = gain * (1 - draw.chance(0.15 * harm) * draw.uniform(0.4, 0.82))
    gain = gain * (1 + draw.chance(0.12 * harm) * draw.uniform(0.1, 0.6))
    defocus = 0.35 + draw.chance(0.25 * harm) * draw.log_uniform(0.005, 0.07) * shot.finger_width
    shake = draw.chance(0.1 * harm) * draw.uniform(0, 0.25) * shot.finger_width
    margin = min(shot.shape) // 16  # keeps one edge from blurring into the opposite one
    padded = F.pad(rgb * gain, (margin,) * 4, "replicate")
    rgb = filtered(padded, lens_response(draw, padded, defocus, shake))
    rgb = rgb[..., margin : margin + shot.shape[0], margin : margin + shot.shape[1]]
    return rgb + draw.noise() * noise * draw.log_uniform(0.3, 1.2 + 2 * harm)


def _spread(images: Tensor, sigma: float | Tensor) -> Tensor:
    """A wide blur that does not wrap around."""
    height, width = images.shape[-2:]
    top, left = height // 4, width // 4
    blurred = blur(F.pad(images, (left, left, top, top), "replicate"), sigma)
    return blurred[..., top : top + height, left : left + width]
