"""Impressions drawn straight at a crop's size and scale, with the truth about each pixel."""

from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor

from edgefq import _kernels
from edgefq.runtime.contract import CELL, CROP_SHAPE

from ..synth.contact import contact_print
from ..synth.draw import Draw, blur, sample, to_bytes
from ..synth.photo import fingerphoto
from ..synth.placement import photographed, pressed

# How far a crop's scale strays between impressions.
_PHOTO_SCALE_ERROR, _PRINT_SCALE_ERROR = 0.085, 0.05


@dataclass(frozen=True)
class Impressions:
    planes: Tensor  # the network's input
    truth: Tensor  # the clean ridges, and 0 off the finger
    cell_places: Tensor  # where each cell's centre lies on the finger, as x, y
    cell_inside: Tensor
    turn: Tensor

    def mirrored(self) -> "Impressions":
        """The same impressions of the finger's mirror image, which is another finger."""
        truth, places, inside = (
            x.flip(3) for x in (self.truth, self.cell_places, self.cell_inside)
        )
        return Impressions(self.planes.flip(2), truth, places, inside, -self.turn)

    @staticmethod
    def join(parts: list["Impressions"]) -> "Impressions":
        names = [field.name for field in fields(Impressions)]
        return Impressions(*(torch.cat([getattr(part, name) for part in parts]) for name in names))


def impressions(seed: int, fingers: Tensor, turn: Tensor, zoom: float, photo: bool) -> Impressions:
    """One impression of each finger, turned by about `turn`. Photos come already mirrored."""
    draw = Draw(seed, len(fingers), CROP_SHAPE, fingers.device)
    turn = turn + draw.normal(0.12 if photo else 0.2) * (1 + draw.chance(0.3))
    if photo:
        place = photographed(draw, zoom, turn, _PHOTO_SCALE_ERROR)
    else:
        place = pressed(draw, zoom, turn, draw.uniform(10, 50), _PRINT_SCALE_ERROR)
    ridges, truth, present = sample(fingers, place.x, place.y).split(1, dim=1)
    inside = place.inside * present
    # Real prints, which do not fill their planes, come with harm of their own.
    harm = draw.uniform() ** (2.6 if photo else 1.3) * (0.55 + 0.45 * fingers[:, 2:, :1, :1])
    if photo:
        # Light decides whether ridges show bright or dark; the truth follows the bright lines.
        polarity = 2 * draw.chance(0.75) - 1
        gray, truth = fingerphoto(draw, ridges * polarity, place, 1, harm), truth * polarity
        mask = blur(place.inside, 4.0) > draw.uniform(0.2, 0.97)
    else:
        gray = contact_print(draw, ridges, inside, 1, harm)
        mask = ((draw.x + draw.normal(10)).abs() < draw.uniform(85, 160)) & (
            (draw.y + draw.normal(12)).abs() < draw.uniform(95, 200)
        )
    inside = inside * mask
    centres = np.s_[..., CELL // 2 :: CELL, CELL // 2 :: CELL]
    places = torch.cat([place.x[centres], place.y[centres]], 1)
    return Impressions(_planes(gray, mask), truth * inside, places, inside[centres], turn.flatten())


def _planes(gray: Tensor, mask: Tensor) -> Tensor:
    grays, masks = to_bytes(gray)[:, 0].cpu().numpy(), mask[:, 0].byte().cpu().numpy()
    planes = [_kernels.ridge_planes(*pair) for pair in zip(grays, masks, strict=True)]
    return torch.from_numpy(np.stack(planes)).to(gray.device)
