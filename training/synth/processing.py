"""What software does to a picture between the sensor and the file."""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from .draw import Draw, blur

_BLOCK = 8


def phone_processed(draw: Draw, gray: Tensor, zoom: float) -> Tensor:
    """A tone curve, denoising that removes faint ridges too, sharpening of the rest, and JPEG."""
    gray = tone_curve(draw, gray.clamp(1, 255), deviation=0.18)
    smooth = blur(gray, draw.uniform(1, 2.5) * zoom)
    detail = gray - smooth
    power = blur(detail.square(), 2.5 * zoom).clamp(min=1e-3)
    noise_power = draw.chance(0.35) * draw.log_uniform(0.3, 2.5).square()
    sharpening = 1 + draw.chance(0.4) * draw.uniform(0, 1.2)
    gray = smooth + detail * sharpening * power / (power + noise_power)
    return jpeg(draw, gray, draw.log_uniform(1.5, 9), share=0.45)


def tone_curve(draw: Draw, levels: Tensor, deviation: float) -> Tensor:
    return 255 * (levels / 255) ** draw.normal(deviation).exp()


def jpeg(draw: Draw, gray: Tensor, coarseness: Tensor, share: float) -> Tensor:
    """JPEG's loss, in a `share` of the images. `coarseness` is the lowest frequency's step."""
    height, width = gray.shape[-2:]
    top, left = draw.shared.integers(_BLOCK, size=2).tolist()  # crops start anywhere in a block
    margins = (left, -(left + width) % _BLOCK, top, -(top + height) % _BLOCK)
    blocks = F.pixel_unshuffle(F.pad(gray - 128, margins, "replicate"), _BLOCK)

    order = torch.arange(_BLOCK, device=gray.device)
    cosines = F.normalize(torch.cos(math.pi / _BLOCK * order[:, None] * (order + 0.5)), dim=1)
    transform = torch.kron(cosines, cosines)
    steps = coarseness[:, 0] * (1 + 0.35 * (order[:, None] + order).view(-1, 1))
    rounded = (transform @ blocks.flatten(2) / steps).round() * steps
    decoded = F.pixel_shuffle((transform.T @ rounded).view_as(blocks), _BLOCK) + 128
    decoded = decoded[..., top : top + height, left : left + width]
    return torch.lerp(gray, decoded, draw.chance(share))
