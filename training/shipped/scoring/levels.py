"""What impostors score, for each size and sharpness of pair: quantile regression, then a table."""

import math

import numpy as np
import torch
from torch import Tensor

_QUANTILES = torch.tensor([0.99, 0.999], dtype=torch.float64)  # the last one is the level
_SHRINKAGE = 5  # of the quadratic terms, so that unusual pairs get a moderate level
_FEWEST_IN_TAIL = 20  # impostors above a step, for it to count as measured
_FLOOR = 1e-3  # of a similarity, for its logarithm


def fit_level(similarity: np.ndarray, contexts: np.ndarray) -> np.ndarray:
    """The quadratic form in a pair's context that gives the log of its impostor level."""
    centre, spread = contexts.mean(0), contexts.std(0) + 1e-3
    standardise = np.diag(1 / spread)  # the context's first value is one, and stays so
    standardise[:, 0], standardise[0, 0] = -centre / spread, 1
    rows, columns = np.triu_indices(len(centre))
    standard = contexts @ standardise.T
    terms = torch.from_numpy(standard[:, rows] * standard[:, columns])
    targets = torch.from_numpy(np.log(similarity + _FLOOR))[:, None]

    weights = torch.zeros(len(rows), dtype=torch.float64, requires_grad=True)
    offsets = torch.from_numpy(np.quantile(targets.numpy(), _QUANTILES.numpy())).requires_grad_()
    optimiser = torch.optim.LBFGS([weights, offsets], max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        predicted = (terms @ weights)[:, None] + offsets
        pinball = predicted.mean(0) + (targets - predicted).relu().mean(0) / (1 - _QUANTILES)
        total = pinball.sum() + _SHRINKAGE * weights[torch.from_numpy(rows > 0)].square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    form = np.zeros((len(centre), len(centre)))
    form[rows, columns] = weights.detach().numpy()
    form[0, 0] += offsets[-1].item()
    return standardise.T @ form @ standardise


def levels_of(form: np.ndarray, contexts: np.ndarray) -> np.ndarray:
    return np.exp(((contexts @ form) * contexts).sum(1))


def fit_steps(ratios: np.ndarray, margin: float) -> list[float]:
    """The ratios to the level at false match rates of 1, 0.1 and so on, each `margin` times rarer.

    They are quantiles as far as the impostors reach. Beyond, the last measured step repeats.
    """
    measured = max(int(math.log10(max(len(ratios), 1) / _FEWEST_IN_TAIL)), 1)
    steps = np.quantile(ratios, 1 - 10.0 ** -np.arange(measured + 1), method="higher")
    steps = np.cumsum(np.diff(steps, prepend=0).clip(1e-3))
    beyond = steps[-1] + (steps[-1] - steps[-2]) * np.arange(1, 4)
    decades = np.arange(measured + 2) + math.log10(margin)
    return [0.0, *np.interp(decades[1:], range(measured + 4), [*steps, *beyond]).tolist()]
