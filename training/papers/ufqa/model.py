"""Two ResNet-18 encoders, the attention fusion, and the global and regional heads (section 3.2)."""

from dataclasses import dataclass

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from edgefq.runtime.contract import CELL

_FEATURES, _STRIDE = 512, 32
_CELLS_A_SIDE = _STRIDE // CELL  # of the map, under each of the encoder's places
_GRAY_MEAN, _GRAY_DEVIATION = 0.449 * 255, 0.226 * 255  # ImageNet's


@dataclass(frozen=True)
class Variant:
    fusion: bool = True  # without it there is one encoder, and no loss on pairs
    regional: bool = True


class Encoder(nn.Module):
    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.resnet = timm.create_model(
            "resnet18.a1_in1k", pretrained, in_chans=1, num_classes=0, global_pool=""
        )

    def forward(self, planes: Tensor) -> Tensor:
        """Of a crop's two planes it reads the second alone: the masked grey levels."""
        gray = planes.float().permute(0, 3, 1, 2)[:, 1:]
        return self.resnet((gray - _GRAY_MEAN) * (1 / _GRAY_DEVIATION))


class Fusion(nn.Module):
    """Predicts a pair's match score, from 0 to 1."""

    def __init__(self) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(_FEATURES, num_heads=1, batch_first=True)
        self.score = nn.Linear(_FEATURES, 1)

    def forward(self, candidate: Tensor, gallery: Tensor) -> Tensor:
        query, key_and_value = (each.flatten(2).mT for each in (gallery, candidate))
        fused = self.attention(query, key_and_value, key_and_value, need_weights=False)[0]
        return self.score(fused.mean(1)).float()[:, 0]


class QualityPredictor(nn.Module):
    """What runs at inference: the candidate's encoder and the two heads."""

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        self.encoder = Encoder(pretrained)
        self.global_head = nn.Linear(_FEATURES, 1)
        # A 1 x 1 convolution is a fully connected layer at each place.
        self.regional_head = nn.Sequential(
            nn.Conv2d(_FEATURES, 256, 1),
            nn.LeakyReLU(),
            nn.Conv2d(256, 64, 1),
            nn.LeakyReLU(),
            nn.Conv2d(64, _CELLS_A_SIDE**2, 1),
        )

    def score(self, features: Tensor) -> Tensor:
        return 100 * torch.sigmoid(self.global_head(features.mean((2, 3))).float()[:, 0])

    def quality_map(self, features: Tensor) -> Tensor:
        cells = F.pixel_shuffle(self.regional_head(features), _CELLS_A_SIDE)
        return torch.sigmoid(cells[:, 0].float())

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """A bundle's outputs. One head scores contact prints and photos alike."""
        features = self.encoder(planes)
        return self.score(features), self.quality_map(features)


class Ufqa(nn.Module):
    def __init__(self, predictor: QualityPredictor, gallery_encoder: Encoder) -> None:
        super().__init__()
        self.predictor, self.gallery_encoder, self.fusion = predictor, gallery_encoder, Fusion()
