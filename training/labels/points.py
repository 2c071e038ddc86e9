"""One scale for all labels: 0 at chance, 100 for the best captures, and linear in the logarithm."""

import math

import torch
from torch import Tensor

# What Bozorth3 gives strangers, 1 stranger in 10,000, and the best mated pairs.
_BOZORTH3_CHANCE, _BOZORTH3_MATCH, _BOZORTH3_BEST = 6.0, 25.0, 250.0
_BOZORTH3_OFFSET = 10.0  # added before the logarithm, so that differences below chance are small
_POINTS_A_NEPER = 100 / math.log(
    (_BOZORTH3_OFFSET + _BOZORTH3_BEST) / (_BOZORTH3_OFFSET + _BOZORTH3_CHANCE)
)
_FEWEST_CELLS, _MOST_CELLS = 1e-5, 250.0  # readable ones, on a blank and on a flawless print


def bozorth3_points(scores: Tensor) -> Tensor:
    chance = _BOZORTH3_OFFSET + _BOZORTH3_CHANCE
    return _POINTS_A_NEPER * ((scores + _BOZORTH3_OFFSET) / chance).log()


def readable_points(cells: Tensor) -> Tensor:
    """Far below 0 too, so that captures of which no matcher can make anything still have ranks."""
    return 100 + _POINTS_A_NEPER * ((cells + _FEWEST_CELLS) / _MOST_CELLS).log()


_NO_POINTS, _MATCH_POINTS = bozorth3_points(torch.tensor([0, _BOZORTH3_MATCH])).tolist()


def own_points(scores: Tensor) -> Tensor:
    """For all of a run's scores by edgefq's matcher, in default thresholds. They set the top."""
    best = max(float(scores.quantile(0.99)), 2)
    rising = _MATCH_POINTS + (scores - 1) * ((100 - _MATCH_POINTS) / (best - 1))
    return torch.where(scores > 1, rising, _NO_POINTS + scores * (_MATCH_POINTS - _NO_POINTS))
