"""Sections 2.1 and 3.2: the encoder that every method shares, and the decoders that enhance."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...shipped.networks import conv
from ...synth.draw import filtered, frequencies

_LEVELS = 5
_GRID = 4  # the bottleneck keeps a 4 x 4 layout, whatever the input's size


def _level(inputs: int, outputs: int) -> nn.Sequential:
    """Two depthwise convolutions, each with the 1 x 1 convolution that mixes its channels."""
    layers: list[nn.Module] = []
    for channels in (inputs, outputs):
        spread = outputs if channels == 1 else channels  # one channel needs several filters
        layers += [nn.Conv2d(channels, spread, 3, padding=1, groups=channels, bias=False)]
        layers += [conv(spread, outputs, kernel=1)]
    return nn.Sequential(*layers)


class Encoder(nn.Module):
    """A width of 16 gives the paper's bottleneck of 4096 values."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.widths = [width * 2**level for level in range(_LEVELS)]
        self.outputs = self.widths[-1] * _GRID**2
        self.hidden = self.outputs // 8  # the size of a projection head's layers
        self.levels = nn.ModuleList(map(_level, [1, *self.widths], self.widths))

    def stages(self, images: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The bottleneck as a map; the standardised images, and each upper level's features."""
        maps = [F.instance_norm(images)]
        for depth, level in enumerate(self.levels):
            maps.append(level(F.max_pool2d(maps[-1], 2) if depth else maps[-1]))
        return F.adaptive_avg_pool2d(maps.pop(), _GRID), maps

    def forward(self, images: Tensor) -> Tensor:
        return self.stages(images)[0].flatten(1)


class UNetDecoder(nn.Module):
    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        rising = list(pairwise(widths[::-1]))
        self.narrow = nn.ModuleList(nn.Conv2d(below, width, 1) for below, width in rising)
        self.levels = nn.ModuleList(_level(2 * width, width) for _, width in rising)
        self.output = nn.Conv2d(widths[0], 1, 1)

    def forward(self, x: Tensor, skips: list[Tensor]) -> Tensor:
        for narrow, level, skip in zip(self.narrow, self.levels, skips[:0:-1], strict=True):
            x = level(torch.cat([F.interpolate(narrow(x), skip.shape[-2:]), skip], 1))
        return torch.sigmoid(self.output(x).float())


class SkipDroppingDecoder(UNetDecoder):
    """Not in the paper. In training, each print loses its finest skips: from none to all four."""

    def forward(self, x: Tensor, skips: list[Tensor]) -> Tensor:
        if self.training:
            lost = torch.randint(len(skips), (len(x), 1, 1, 1), device=x.device)
            skips = [skip * (depth > lost) for depth, skip in enumerate(skips)]
        return super().forward(x, skips)


class SteeredDecoder(nn.Module):
    """Not in the paper. No features skip the bottleneck, which steers a filter over the print.

    Two fixed filters respond to a ridge with the cosine and the sine of twice its direction. A mix
    of them gives the ridge back only if the bottleneck knows that direction at that place.
    """

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.controls = nn.Sequential(nn.Conv2d(widths[-1], 3 * 3**2, 1), nn.PixelShuffle(3))

    def forward(self, x: Tensor, skips: list[Tensor]) -> Tensor:
        images = skips[0].float()
        fx, fy = frequencies(images)
        doubled = 2 * torch.atan2(fy, fx)
        band = 1 - torch.exp(-(fx**2 + fy**2) * (images.shape[-1] / 12) ** 2)  # without shading
        responses = filtered(images, band * torch.cat([doubled.cos(), doubled.sin()], 1))
        controls = F.interpolate(self.controls(x).float(), images.shape[-2:], mode="bilinear")
        return torch.sigmoid((controls[:, :2] * responses).sum(1, keepdim=True) + controls[:, 2:])


def mlp(*sizes: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes[:-1]):
        layers += [nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(sizes[-2], sizes[-1]))
