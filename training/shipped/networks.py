"""The finder and the ridge network: convolutions and ReLUs, which INT8 kernels run fastest."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from edgefq.runtime.contract import DESCRIPTOR_SIZE, EMBEDDING_SIZE

FINDER_ENCODER = "mobilenetv4_conv_small"
WIDE = (48, 96, 128)  # a ridge network's channels at strides 4, 8 and 16


def conv(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    padding = (kernel - stride + 1) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def from_bytes(images: Tensor) -> Tensor:
    """Both graphs take uint8 with channels last, as cameras and OpenCV hold it."""
    return ((images.float() - 128) * (1 / 64)).permute(0, 3, 1, 2)  # TensorRT needs the cast first


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(conv(channels, channels), *list(conv(channels, channels))[:2])

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + self.branch(x))


class Merge(nn.Module):
    """Brings coarse features up one level and adds them to the fine ones."""

    def __init__(self, coarse: int, fine: int, outputs: int) -> None:
        super().__init__()
        self.project = conv(coarse, fine, kernel=1)
        self.blend = conv(fine, outputs)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return self.blend(fine + F.interpolate(self.project(coarse), scale_factor=2.0))


class FinderNet(nn.Module):
    """Thumbnail to maps of fingertips, and the log-odds that it shows a contact print.

    `regions` holds the log-odds of hand, fingertip and fingertip's spine at half resolution.
    `poses` holds the pointing direction (x, y) and the log of the width at quarter resolution.
    """

    def __init__(self) -> None:
        super().__init__()
        body = timm.create_model(FINDER_ENCODER)
        stem = nn.Conv2d(4, 32, 3, 2, 1, bias=False)  # the encoder's own, with a fourth channel
        self.stride4 = nn.Sequential(
            stem, body.get_submodule("bn1"), body.get_submodule("blocks.0")
        )
        self.stride8, self.stride16, self.stride32 = (
            body.get_submodule(f"blocks.{stage}") for stage in (1, 2, 3)
        )
        self.context = conv(128, 128, kernel=1)
        self.up16 = Merge(128, 96, 64)
        self.up8 = Merge(64, 64, 48)
        self.up4 = Merge(48, 32, 32)
        self.regions = nn.Conv2d(32, 3 * 4, 1)
        self.poses = nn.Conv2d(32, 3, 1)
        self.contact = nn.Conv2d(128, 1, 1)

    def forward(self, thumbnails: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x4 = self.stride4(from_bytes(thumbnails))
        x8 = self.stride8(x4)
        x16 = self.stride16(x8)
        x32 = self.stride32(x16)
        context = F.adaptive_avg_pool2d(self.context(x32), 1)
        x = self.up4(self.up8(self.up16(x32 + context, x16), x8), x4)
        regions = F.pixel_shuffle(self.regions(x), 2)
        return regions.float(), self.poses(x).float(), self.contact(context).float().flatten()


class RidgeNet(nn.Module):
    """One encoder over a crop's ridge planes, with a head for each job."""

    def __init__(self, widths: tuple[int, int, int] = WIDE) -> None:
        super().__init__()
        self.widths = fine, cells, coarse = widths
        self.stride4 = nn.Sequential(conv(2, fine, kernel=8, stride=4), Residual(fine))
        self.stride8 = nn.Sequential(conv(fine, cells, stride=2), Residual(cells))
        self.stride16 = nn.Sequential(
            conv(cells, coarse, stride=2), Residual(coarse), Residual(coarse)
        )
        self.up8 = Merge(coarse, cells, cells)
        self.descriptor_head = nn.Conv2d(cells, DESCRIPTOR_SIZE + 1, 1)
        self.embedding_cells = conv(coarse, 256, kernel=1)
        self.embedding_head = nn.Sequential(
            nn.Linear(256, EMBEDDING_SIZE), nn.BatchNorm1d(EMBEDDING_SIZE)
        )
        self.direction_head = nn.Linear(256, 2)
        self.up4 = Merge(cells, fine, 32)
        self.enhancement_head = nn.Conv2d(32, 16, 1)

    def encode(self, planes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Features at strides 4, 8 and 16."""
        x4 = self.stride4(from_bytes(planes))
        x8 = self.stride8(x4)
        x16 = self.stride16(x8)
        return x4, self.up8(x16, x8), x16

    def descriptors(self, x8: Tensor) -> tuple[Tensor, Tensor]:
        """Per 8-pixel cell: a unit descriptor, and the log-odds that it can be found again."""
        cells = self.descriptor_head(x8).float()
        return F.normalize(cells[:, :-1], dim=1), cells[:, -1]

    def summary(self, x16: Tensor) -> tuple[Tensor, Tensor]:
        """The unit embedding, and the cosine and sine of the print's turn from upright."""
        pooled = self.embedding_cells(x16).mean((2, 3))
        embedding = F.normalize(self.embedding_head(pooled).float(), dim=1)
        return embedding, self.direction_head(pooled).float()

    def enhanced(self, x4: Tensor, x8: Tensor) -> Tensor:
        """The clean print: 1 on ridges, -1 in valleys, 0 where there is nothing to tell."""
        return F.pixel_shuffle(self.enhancement_head(self.up4(x8, x4)), 4).float()


class RidgeModel(nn.Module):
    """Every output that the matcher and the enhancer use."""

    def __init__(self, net: RidgeNet) -> None:
        super().__init__()
        self.net = net

    def forward(self, planes: Tensor) -> tuple[Tensor, ...]:
        x4, x8, x16 = self.net.encode(planes)
        descriptors, reliability = self.net.descriptors(x8)
        enhanced = self.net.enhanced(x4, x8)[:, 0]
        return descriptors, torch.sigmoid(reliability), *self.net.summary(x16), enhanced
