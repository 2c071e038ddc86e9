"""Two ResNet-18 encoders, the attention fusion, and the global and regional heads (section 3.2)."""

from dataclasses import dataclass

import timm
import torch
from timm.models.resnet import BasicBlock, downsample_conv
from torch import Tensor, nn
from torch.nn import functional as F

from edgefq.errors import Error
from edgefq.runtime.contract import CELL

from ...devices import channels_last
from .settings import Schedule

_WIDTHS, _STRIDE = (128, 256, 512), 32  # of ResNet-18's last three stages
_NARROWING = 4
_CELLS_A_SIDE = _STRIDE // CELL  # of the map, under each of the encoder's places
_GRAY_MEAN, _GRAY_DEVIATION = 0.449 * 255, 0.226 * 255  # ImageNet's


@dataclass(frozen=True)
class Variant:
    fusion: bool = True  # without it there is one encoder, and no loss on pairs
    regional: bool = True


class FixedLayers(nn.Module):
    """What comes before the trained layers: the grey levels' scaling, and any frozen ones."""

    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, planes: Tensor) -> Tensor:
        """Of a crop's two planes it reads the second alone: the masked grey levels."""
        gray = planes.float().permute(0, 3, 1, 2)[:, 1:]
        return self.layers((gray - _GRAY_MEAN) * (1 / _GRAY_DEVIATION))


class Fusion(nn.Module):
    """Predicts a pair's match score, from 0 to 1."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(width, num_heads=1, batch_first=True)
        self.score = nn.Linear(width, 1)

    def forward(self, candidate: Tensor, gallery: Tensor) -> Tensor:
        query, key_and_value = (each.flatten(2).mT for each in (gallery, candidate))
        fused = self.attention(query, key_and_value, key_and_value, need_weights=False)[0]
        return self.score(fused.mean(1)).float()[:, 0]


class QualityPredictor(nn.Module):
    """What runs at inference, after the fixed layers: the candidate's encoder and the two heads."""

    def __init__(self, encoder: nn.Module, width: int) -> None:
        super().__init__()
        self.encoder, self.width = encoder, width
        self.global_head = nn.Linear(width, 1)
        # A 1 x 1 convolution is a fully connected layer at each place.
        self.regional_head = nn.Sequential(
            nn.Conv2d(width, width // 2, 1),
            nn.LeakyReLU(),
            nn.Conv2d(width // 2, 64, 1),
            nn.LeakyReLU(),
            nn.Conv2d(64, _CELLS_A_SIDE**2, 1),
        )

    def score(self, features: Tensor) -> Tensor:
        return 100 * torch.sigmoid(self.global_head(features.mean((2, 3))).float()[:, 0])

    def quality_map(self, features: Tensor) -> Tensor:
        cells = F.pixel_shuffle(self.regional_head(features), _CELLS_A_SIDE)
        return torch.sigmoid(cells[:, 0].float())

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """A bundle's outputs. One head scores contact prints and photos alike."""
        features = self.encoder(inputs)
        return self.score(features), self.quality_map(features)


def fixed_layers(schedule: Schedule) -> FixedLayers:
    torch.manual_seed(0)
    layers = _resnet(schedule.pretrained)[:-2] if schedule.narrow else []
    return channels_last(FixedLayers(*layers)).eval()


def untrained(schedule: Schedule, seed: int) -> QualityPredictor:
    torch.manual_seed(seed)
    if not schedule.narrow:
        return QualityPredictor(nn.Sequential(*_resnet(schedule.pretrained)), _WIDTHS[-1]).eval()
    middle, last = (width // _NARROWING for width in _WIDTHS[1:])
    encoder = nn.Sequential(_stage(_WIDTHS[0], middle), _stage(middle, last))
    return QualityPredictor(encoder, last).eval()


def _resnet(pretrained: bool) -> list[nn.Module]:
    """Its layers in order, without the pooling and the classifier."""
    try:
        resnet = timm.create_model("resnet18.a1_in1k", pretrained, in_chans=1)
    except (OSError, RuntimeError) as error:
        raise Error(f"cannot get ResNet-18's ImageNet weights from the hub: {error}") from error
    return list(resnet.children())[:-2]


def _stage(before: int, width: int) -> nn.Module:
    shortcut = downsample_conv(before, width, kernel_size=1, stride=2)
    return nn.Sequential(BasicBlock(before, width, 2, shortcut), BasicBlock(width, width))
