"""The head, and its graph with the ridge network's encoder."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..networks import WIDE, Residual, RidgeNet, conv

_WIDTH = 32  # that of the features from which the enhanced print is drawn
_PRIOR_ODDS = -3.5


class MinutiaeHead(nn.Module):
    """For each 4-pixel cell, the log-odds that a minutia is near, and that minutia's geometry.

    The geometry is its offset in cells, its direction as a vector, the log-odds of a bifurcation,
    and the cosine and sine of twice the flow's angle.
    """

    def __init__(self) -> None:
        super().__init__()
        self.fine, self.cells = (conv(channels, _WIDTH, kernel=1) for channels in WIDE[:2])
        self.blocks = nn.Sequential(Residual(_WIDTH), Residual(_WIDTH))
        self.odds, self.geometry = nn.Conv2d(_WIDTH, 1, 1), nn.Conv2d(_WIDTH, 7, 1)
        self.odds.load_state_dict({"bias": torch.tensor([_PRIOR_ODDS])}, strict=False)

    def forward(self, x4: Tensor, x8: Tensor, cleaned: Tensor) -> tuple[Tensor, Tensor]:
        x = self.blocks(cleaned + self.fine(x4) + F.interpolate(self.cells(x8), scale_factor=2.0))
        return self.odds(x)[:, 0].float(), self.geometry(x).float()


def encoded(net: RidgeNet, planes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """What the head is given."""
    x4, x8, _ = net.encode(planes)
    return x4, x8, net.up4(x8, x4)


class MinutiaeModel(nn.Module):
    def __init__(self, net: RidgeNet, head: MinutiaeHead) -> None:
        super().__init__()
        self.net, self.head = net, head

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        odds, geometry = self.head(*encoded(self.net, planes))
        return torch.sigmoid(odds), geometry
