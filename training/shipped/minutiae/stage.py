"""Trains the head. The encoder stays as it is, so its features are computed only once."""

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ...devices import channels_last, low_precision
from ...fingers import Fingers
from ...loop import Batch, Budget, fit
from ...optimisers import muon
from ...run import Run
from ...synth.draw import to_bytes
from ..networks import RidgeNet
from ..starts import FURTHER_TRAINING_RATE, load_start
from .examples import minutiae_examples
from .network import MinutiaeHead, encoded

THRESHOLDS = {"sure_chance": 0.35, "least_chance": 0.08, "least_evidence": 3.0}

_RATE = 6e-3
_FIRST_EXAMPLES = 40  # which have every kind of capture
_HEADROOM = 1.2  # over the largest feature of the first examples
_FEATURES = ("x4", "x8", "cleaned")


def train_minutiae(run: Run, fingers: Fingers, count: int, budget: Budget) -> None:
    net = run.trained("ridges", RidgeNet()).requires_grad_(False)
    examples = minutiae_examples(run, fingers, count)
    torch.manual_seed(run.seed)
    head = MinutiaeHead()
    is_started = load_start(run, head, examples["planes"][:_FIRST_EXAMPLES])
    stored, steps = _stored_features(run, net, examples["planes"])
    targets = examples["targets"].to(run.device)
    size = 8 if run.device.type == "cpu" else 128

    def batches(number: int) -> Batch:
        rng = np.random.default_rng(run.seed_for("minutiae", number))
        rows = torch.from_numpy(rng.integers(len(targets), size=size)).to(run.device)
        batch = {
            name: values[rows].permute(0, 3, 1, 2) * step
            for name, values, step in zip(_FEATURES, stored, steps, strict=True)
        }
        return batch | {"targets": targets[rows].float()}

    rate = _RATE * (FURTHER_TRAINING_RATE if is_started else 1)
    losses = partial(minutiae_losses, head)
    fit(run, "minutiae", head, batches, losses, budget, muon(rate))


def minutiae_losses(head: MinutiaeHead, batch: Batch) -> dict[str, Tensor]:
    with low_precision(batch["targets"].device):
        odds, geometry = head(*(batch[name] for name in _FEATURES))
    claim, truth = batch["targets"][:, 0], batch["targets"][:, 1:]
    near = claim * (claim > 0.25)  # which leaves out doubtful minutiae
    ridged = truth[:, 5:].square().sum(1) * (0.15 + claim)

    def mean(errors: Tensor, weights: Tensor) -> Tensor:
        return (errors * weights).sum() / weights.sum().clamp(min=1)

    def distance(channels: slice) -> Tensor:
        return ((geometry[:, channels] - truth[:, channels]).square().sum(1) + 1e-3).sqrt()

    missed = F.binary_cross_entropy_with_logits
    return {
        "chance": 20 * missed(odds, claim),
        "place": 1.5 * mean(distance(slice(0, 2)), near),
        "direction": 0.5 * mean(distance(slice(2, 4)), near),
        "type": 0.6 * mean(missed(geometry[:, 4], truth[:, 4], reduction="none"), near),
        "flow": 3 * mean(distance(slice(5, 7)), ridged),
    }


@torch.no_grad()
def _stored_features(run: Run, net: RidgeNet, planes: Tensor) -> tuple[list[Tensor], list[Tensor]]:
    """As bytes with channels last, 240 KB an example, and each channel's step between levels."""
    net = channels_last(net.to(run.device))
    first = encoded(net, planes[:_FIRST_EXAMPLES].to(run.device))
    steps = [_HEADROOM * x.amax((0, 2, 3), True).clamp(min=1e-3) / 255 for x in first]
    stored = [x.new_empty(len(planes), *x.shape[2:], x.shape[1], dtype=torch.uint8) for x in first]
    size = 2 if run.device.type == "cpu" else 128
    for start in range(0, len(planes), size):
        found = encoded(net, planes[start : start + size].to(run.device))
        for store, values, step in zip(stored, found, steps, strict=True):
            store[start : start + size] = to_bytes(values / step).permute(0, 2, 3, 1)
    return stored, steps
