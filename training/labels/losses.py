"""UFQA's losses on scores and maps. Norms are not squared, and are taken as the root of a mean."""

import torch
from torch import Tensor
from torch.nn import functional as F

GLOBAL_WEIGHT, REGIONAL_WEIGHT = 0.1, 10.0


def global_loss(predicted: Tensor, label: Tensor) -> Tensor:
    """For scores from 0 to 100."""
    return GLOBAL_WEIGHT * distance(predicted, label)


def regional_loss(predicted: Tensor, truth: Tensor) -> Tensor:
    """For maps from 0 to 1: their pixels, their means and their deviations."""
    (deviation, mean), (true_deviation, true_mean) = (
        ((each.var((1, 2)) + 1e-8).sqrt(), each.mean((1, 2))) for each in (predicted, truth)
    )
    return REGIONAL_WEIGHT * (
        distance(predicted, truth) + distance(mean, true_mean) + distance(deviation, true_deviation)
    )


def distance(predicted: Tensor, truth: Tensor) -> Tensor:
    return torch.sqrt(F.mse_loss(predicted, truth) + 1e-12)
