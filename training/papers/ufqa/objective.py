"""Equations 1 to 4. Norms are not squared, and are taken as the root of a mean."""

import torch
from torch import Tensor
from torch.nn import functional as F

MATCH_WEIGHT, SIMILARITY_WEIGHT, GLOBAL_WEIGHT, REGIONAL_WEIGHT = 10.0, 2.0, 0.1, 10.0


def feature_loss(
    predicted: Tensor, match_score: Tensor, candidate: Tensor, gallery: Tensor, mated: Tensor
) -> Tensor:
    first, second = (each.float().mean((2, 3)) for each in (candidate, gallery))
    similarity = F.cosine_embedding_loss(first, second, 2 * mated.float() - 1, margin=0)
    return MATCH_WEIGHT * distance(predicted, match_score) + SIMILARITY_WEIGHT * similarity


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
