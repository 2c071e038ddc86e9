"""What every method is compared with: features that nothing has learnt."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...run import Model

UNTRAINED, ORIENTATION = "Untrained (control)", "Orientation field (control)"


class OrientationField(nn.Module):
    """The ridges' direction in each cell of a grid, as a doubled angle scaled by its coherence."""

    def __init__(self, cells: int = 12) -> None:
        super().__init__()
        self.cells = cells

    def forward(self, images: Tensor) -> Tensor:
        dy, dx = torch.gradient(F.instance_norm(images), dim=(2, 3))
        moments = torch.cat([dx**2 - dy**2, 2 * dx * dy, dx**2 + dy**2], 1)
        pooled = F.avg_pool2d(F.adaptive_avg_pool2d(moments, 2 * self.cells), 4, 2, 1)
        return (pooled[:, :2] / (pooled[:, 2:] + 0.05)).flatten(1)


def calibrated(network: Model, run_on_a_batch: Callable[[], object]) -> Model:
    """Gives random weights their batch statistics, without which their signal fades with depth."""
    for layer in network.train().modules():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.momentum = 1
    with torch.no_grad():
        run_on_a_batch()
    return network.eval()
