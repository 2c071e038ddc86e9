"""How far a network's INT8 outputs lie from its FP32 ones: a figure for each image."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from edgefq.runtime.migrations import scores_of

Outputs = dict[str, np.ndarray]


def score_drift(exact: Outputs, found: Outputs) -> np.ndarray:
    """In points."""
    return abs(scores_of(exact).clip(0, 100) - scores_of(found).clip(0, 100))


def descriptor_drift(exact: Outputs, found: Outputs) -> np.ndarray:
    """One less the cosine, over the cells that matter."""
    distances = 1 - (exact["descriptors"] * found["descriptors"]).sum(1)
    weights = exact["reliability"]
    return (distances * weights).sum((1, 2)) / (weights.sum((1, 2)) + 1)


def minutiae_drift(exact: Outputs, found: Outputs) -> np.ndarray:
    """The mean change in a cell's chance of a minutia, over the cells that matter."""
    weights = np.maximum(exact["chance"], found["chance"])
    changes = abs(exact["chance"] - found["chance"])
    return (changes * weights).sum((1, 2)) / (weights.sum((1, 2)) + 1)


def outline_drift(exact: Outputs, found: Outputs) -> np.ndarray:
    """The share of the fingertips' area that changes; all of it if a photo becomes a print."""
    first, second = (each["regions"][:, 1] > 0 for each in (exact, found))
    changed = (first ^ second).sum((1, 2)) / ((first | second).sum((1, 2)) + 20)
    return np.where((exact["contact"] >= 0) == (found["contact"] >= 0), changed, 1)


@dataclass(frozen=True)
class Gauge:
    name: str
    measure: Callable[[Outputs, Outputs], np.ndarray]
    budget: float  # for the mean


GAUGES = {
    "finder": Gauge("outline drift", outline_drift, 0.05),
    "quality": Gauge("score drift", score_drift, 1.0),
    "ridges": Gauge("descriptor drift", descriptor_drift, 0.02),
    "minutiae": Gauge("chance drift", minutiae_drift, 0.06),
}
