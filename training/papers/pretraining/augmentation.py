"""Section 3.1's five augmentations, drawn for each image of a batch. Levels run from 0 to 1."""

from torch import Tensor

from ...synth.draw import Draw, blur, rotate, sample


def moved(seed: int, images: Tensor, strength: float = 1) -> Tensor:
    """Rotation, resizing and cropping, alike for all channels."""
    draw = _draw(seed, images)
    scale = 1 + strength * draw.uniform(-0.2, 0.05)
    x, y = rotate(draw.x * scale, draw.y * scale, strength * draw.uniform(-0.35, 0.35))
    shift = strength * draw.uniform(-0.12, 0.12, channels=2) * images.shape[-1]
    mean = images.mean((2, 3), keepdim=True)
    return mean + sample(images - mean, x + shift[:, :1], y + shift[:, 1:])


def jittered(seed: int, images: Tensor) -> Tensor:
    """Colour jitter, and a Gaussian blur that leaves the ridges visible."""
    draw = _draw(seed, images)
    mean = images.mean((2, 3), keepdim=True)
    changed = (mean + (images - mean) * draw.uniform(0.6, 1.4)) * draw.uniform(0.7, 1.2)
    sigma = draw.chance(0.5) * draw.uniform(0, 0.005) * images.shape[-1]
    return blur(changed, sigma).clamp(0, 1)


def _draw(seed: int, images: Tensor) -> Draw:
    return Draw(seed, len(images), (images.shape[2], images.shape[3]), images.device)
