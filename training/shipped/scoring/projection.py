"""The linear map of descriptors under which mates stand furthest from the most alike impostors.

The network learns to tell cells apart. An impostor whose flow is aligned with the probe's is a
harder case, and the directions in which the two agree are what this map drops.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from edgefq import _kernels
from edgefq.matching.calibration import PLAIN_PROJECTION
from edgefq.runtime.contract import DESCRIPTOR_SIZE

from .pairs import Samples, comparisons

_KINDS_OF_PAIR = (
    ("whole", "whole"),
    ("flat", "flat"),
    ("flat", "small"),
    ("small", "small"),
    ("blurred", "flat"),
    ("photo", "photo"),
    ("photo", "whole"),
    ("rescanned", "flat"),
)
_MATES, _IMPOSTORS, _HARDEST = 600, 20_000, 600  # of each kind
_CELLS, _BATCH, _STEPS, _RATE = 64, 64, 500, 5e-3
_FEWEST_PAIRS = 200  # with fewer, the map would learn the fingers themselves


def fit_projection(samples: Samples, rng: np.random.Generator) -> np.ndarray:
    """As the kernels take it: a row of small integers for each projected value.

    The first round keeps every direction, which learns faster. The second takes the strongest of
    those on, against the impostors that are hardest under them.
    """
    matrix, projection = np.eye(DESCRIPTOR_SIZE), PLAIN_PROJECTION
    for _ in range(2):
        mates, impostors = _aligned_descriptors(samples, projection, rng)
        if min(len(mates), len(impostors)) < _FEWEST_PAIRS:
            break
        matrix = _improved(matrix, mates, impostors, rng)
        values = mates.reshape(-1, DESCRIPTOR_SIZE)[::8] @ matrix
        strongest = np.linalg.eigh(values.T @ values)[1][:, -_kernels.PROJECTED_SIZE :]
        # A rotation changes no cosine, and spreads the values evenly over the few levels.
        rotation = np.linalg.qr(rng.normal(size=(_kernels.PROJECTED_SIZE,) * 2))[0]
        matrix = matrix @ strongest @ rotation
        levels = matrix.T * (_kernels.LARGEST_LEVEL / np.abs(matrix).max())
        projection = np.rint(levels).astype(np.int8, order="C")
    return projection


def _improved(
    start: np.ndarray, mates: np.ndarray, impostors: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    matrix = torch.tensor(start, dtype=torch.float32, requires_grad=True)
    optimiser = torch.optim.Adam([matrix], _RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, _STEPS)
    for _ in range(_STEPS):
        high, low = (
            _log_similarity(each[rng.integers(len(each), size=_BATCH)], matrix)
            for each in (mates, impostors)
        )
        optimiser.zero_grad()
        F.softplus(3 * (low[:, None] - high)).mean().backward()
        optimiser.step()
        schedule.step()
    return matrix.detach().numpy()


def _log_similarity(pairs: np.ndarray, matrix: Tensor) -> Tensor:
    first, second = (torch.from_numpy(pairs).float() @ matrix).unbind(1)
    return (F.cosine_similarity(first, second, dim=-1).clamp(min=0).pow(4).mean(1) + 1e-3).log()


def _aligned_descriptors(
    samples: Samples, projection: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """For each pair of mates, and of the most alike impostors: cells that lie on each other."""
    cells = samples.cells(projection)

    def aligned(pairs: np.ndarray) -> list[np.ndarray]:
        found = []
        for a, b in pairs.tolist():
            if len(overlap := _kernels.overlapping_pairs(cells[a], cells[b])) >= _CELLS:
                first, second = rng.permutation(np.array(overlap, int))[:_CELLS, :2].T
                found.append(
                    np.stack([samples.descriptors[a][first], samples.descriptors[b][second]])
                )
        return found

    mates, impostors = [], []
    for kind in _KINDS_OF_PAIR:
        if not len(pairs := samples.pairs(kind, False, _IMPOSTORS, rng)):
            continue
        similarity = comparisons(cells, pairs)[0]
        impostors += aligned(pairs[np.argsort(-similarity)[:_HARDEST]])
        # Mates that score no better than most impostors were not aligned.
        pairs = samples.pairs(kind, True, _MATES, rng)
        mates += aligned(pairs[comparisons(cells, pairs)[0] > np.quantile(similarity, 0.97)])
    return np.array(mates), np.array(impostors)
