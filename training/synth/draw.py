"""Seeded random values and image operations for a batch. Images are (batch, channel, y, x)."""

import copy
import math
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

Shape = tuple[int, int]


class Draw:
    """Draws one value, or one field, for each image of a batch."""

    def __init__(self, seed: int, count: int, shape: Shape, device: torch.device) -> None:
        self.count, self.shape, self.device = count, shape, device
        self.generator = torch.Generator(device).manual_seed(seed)
        self.shared = np.random.default_rng(seed)  # for the whole batch, so never on a GPU
        height, width = shape
        self.y = (torch.arange(height, device=device) - (height - 1) / 2).view(1, 1, -1, 1)
        self.x = (torch.arange(width, device=device) - (width - 1) / 2).view(1, 1, 1, -1)

    def another(self, count: int) -> "Draw":
        """An independent one, for a part of the batch."""
        return Draw(int(self.shared.integers(2**62)), count, self.shape, self.device)

    def centred_on(self, x: Tensor, y: Tensor) -> "Draw":
        """The same source of values, with coordinates that start from this place."""
        moved = copy.copy(self)
        moved.x, moved.y = self.x - x, self.y - y
        return moved

    def uniform(self, low: float = 0, high: float = 1, channels: int = 1) -> Tensor:
        unit = torch.rand(self.count, channels, 1, 1, generator=self.generator, device=self.device)
        return low + (high - low) * unit

    def log_uniform(self, low: float, high: float) -> Tensor:
        return self.uniform(math.log(low), math.log(high)).exp()

    def normal(self, deviation: float, channels: int = 1) -> Tensor:
        return deviation * self.noise((1, 1), channels)

    def angle(self) -> Tensor:
        return self.uniform(-math.pi, math.pi)

    def chance(self, probability: float | Tensor) -> Tensor:
        return (self.uniform() < probability).float()

    def sign(self) -> Tensor:
        return 2 * self.chance(0.5) - 1

    def noise(self, shape: Shape | None = None, channels: int = 1) -> Tensor:
        size = (self.count, channels, *(shape or self.shape))
        return torch.randn(size, generator=self.generator, device=self.device)

    def field(self, feature_size: float, channels: int = 1) -> Tensor:
        """Smooth noise of unit variance, with blobs about `feature_size` pixels across."""
        rows, columns = (_bumps(side, feature_size, self.device) for side in self.shape)
        return rows @ self.noise((rows.shape[1], columns.shape[1]), channels) @ columns.T

    def colour(self, red: float, green: float, blue: float) -> Tensor:
        rgb = torch.tensor([red, green, blue], dtype=torch.float32).view(1, 3, 1, 1)
        return rgb.to(self.device, non_blocking=True)

    def ramp(self) -> Tensor:
        """Distance from the centre along a random direction, in pixels."""
        return rotate(self.x, self.y, self.angle())[0]


@lru_cache(maxsize=256)
def _bumps(side: int, spacing: float, device: torch.device) -> Tensor:
    """Gaussian bumps as columns: two small matrix products beat interpolation several times."""
    centres = torch.arange(-1, side / spacing + 2, device=device)
    distance = torch.arange(side, device=device)[:, None] / spacing - centres
    return F.normalize(torch.exp(-distance.square()) * (distance.abs() < 4), dim=1)


def rotate(x: Tensor, y: Tensor, angle: Tensor) -> tuple[Tensor, Tensor]:
    cos, sin = angle.cos(), angle.sin()
    return x * cos - y * sin, x * sin + y * cos


def step(x: Tensor) -> Tensor:
    """A linear edge one unit wide, centred on zero."""
    return (x + 0.5).clamp_(0, 1)


def frequencies(images: Tensor) -> tuple[Tensor, Tensor]:
    """Cycles per pixel along x and y, laid out as `rfft2` gives them."""
    height, width = images.shape[-2:]
    fx = torch.fft.rfftfreq(width, device=images.device)
    return fx.view(1, 1, 1, -1), torch.fft.fftfreq(height, device=images.device).view(1, 1, -1, 1)


def filtered(images: Tensor, response: Tensor) -> Tensor:
    return torch.fft.irfft2(torch.fft.rfft2(images) * response, s=images.shape[-2:])


def gaussian_response(images: Tensor, sigma: float | Tensor) -> Tensor:
    fx, fy = frequencies(images)
    # The floor avoids denormal numbers, which are slow on a CPU.
    return (-2 * math.pi**2 * sigma**2 * (fx**2 + fy**2)).clamp_(min=-20).exp_()


def blur(images: Tensor, sigma: float | Tensor) -> Tensor:
    return filtered(images, gaussian_response(images, sigma))


def sample(images: Tensor, x: Tensor, y: Tensor, mode: str = "bilinear") -> Tensor:
    """Reads images at pixel offsets from their centres, with zeros beyond the edges."""
    height, width = images.shape[-2:]
    grid = torch.stack(torch.broadcast_tensors(x[:, 0] * (2 / width), y[:, 0] * (2 / height)), -1)
    return F.grid_sample(images, grid.expand(len(images), -1, -1, -1), mode, align_corners=False)


def to_bytes(levels: Tensor) -> Tensor:
    return (levels + 0.5).clamp_(0, 255).to(torch.uint8)


def spread(images: Tensor, sigma: float | Tensor) -> Tensor:
    """A wide blur that does not wrap around."""
    height, width = images.shape[-2:]
    top, left = height // 4, width // 4
    blurred = blur(F.pad(images, (left, left, top, top), "replicate"), sigma)
    return blurred[..., top : top + height, left : left + width]
