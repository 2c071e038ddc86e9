"""Section 2.1 and 3.2: the U-Net, whose encoder every method shares."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...shipped.networks import conv
from .settings import BOTTLENECK

_LEVELS = 5
_GRID = 4  # the bottleneck keeps a 4 x 4 layout, whatever the input's size


def _level(inputs: int, outputs: int) -> nn.Sequential:
    """Two depthwise convolutions, each with the 1 x 1 convolution that mixes its channels."""
    layers: list[nn.Module] = []
    for channels in (inputs, outputs):
        spread = max(channels, outputs if channels == 1 else 0)  # one channel needs several filters
        layers += [nn.Conv2d(channels, spread, 3, padding=1, groups=channels, bias=False)]
        layers += [conv(spread, outputs, kernel=1)]
    return nn.Sequential(*layers)


class Encoder(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.widths = [width * 2**level for level in range(_LEVELS)]
        self.levels = nn.ModuleList(map(_level, [1, *self.widths], self.widths))
        self.bottleneck = conv(self.widths[-1], BOTTLENECK // _GRID**2, kernel=1)

    def stages(self, images: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The bottleneck as a map, and each level's features. Images run from 0 to 1."""
        x, skips = 2 * images - 1, []
        for level in self.levels:
            skips.append(level(x))
            x = F.max_pool2d(skips[-1], 2)
        return F.adaptive_avg_pool2d(self.bottleneck(x), _GRID), skips

    def forward(self, images: Tensor) -> Tensor:
        return self.stages(images)[0].flatten(1)


class UNet(nn.Module):
    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder = encoder
        widths = encoder.widths[::-1]
        below = [BOTTLENECK // _GRID**2, *widths]
        self.narrow = nn.ModuleList(
            conv(a, b, kernel=1) for a, b in zip(below, widths, strict=False)
        )
        self.levels = nn.ModuleList(_level(2 * width, width) for width in widths)
        self.output = nn.Conv2d(widths[-1], 1, 1)

    def forward(self, images: Tensor) -> Tensor:
        x, skips = self.encoder.stages(images)
        for narrow, level, skip in zip(self.narrow, self.levels, skips[::-1], strict=True):
            x = level(torch.cat([F.interpolate(narrow(x), skip.shape[-2:]), skip], 1))
        return torch.sigmoid(self.output(x).float())


def mlp(*sizes: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes[:-1]):
        layers += [nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(sizes[-2], sizes[-1]))
