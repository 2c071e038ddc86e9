"""Training by epochs, with early stopping and a time budget."""

import copy
import itertools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from ...devices import low_precision
from ...progress import progress
from ...run import Run
from .settings import Settings


@dataclass(frozen=True)
class Examples:
    count: int
    loss: Callable[[np.ndarray, int], Tensor]  # of these rows, with a seed for any augmentation


def fit_epochs(
    run: Run,
    name: str,
    settings: Settings,
    model: nn.Module,
    optimiser: torch.optim.Optimizer,
    training: Examples,
    validation: Examples,
) -> float:
    """Leaves the model at its best validation loss; returns the epochs that it trained for."""
    deadline = time.monotonic() + 60 * settings.minutes
    rng = np.random.default_rng(run.seed_for(name))
    best_loss, best_state, best_epoch, seen = math.inf, model.state_dict(), 0, 0
    with progress(run, name, settings.epochs) as show:
        for epoch in itertools.count(1):
            model.train()
            for rows in batches(rng.permutation(training.count), settings.batch):
                with low_precision(run.device):
                    loss = training.loss(rows, int(rng.integers(2**62)))
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                seen += len(rows)
                if time.monotonic() > deadline:
                    break
            held_loss = _validation_loss(run, model, validation, settings.batch)
            if held_loss < best_loss:
                best_loss, best_state, best_epoch = (
                    held_loss,
                    copy.deepcopy(model.state_dict()),
                    epoch,
                )
            show(epoch, f"validation loss {held_loss:.4f}")
            stalled = epoch - best_epoch >= settings.patience
            if stalled or epoch == settings.epochs or time.monotonic() > deadline:
                break
    model.load_state_dict(best_state)
    return seen / training.count


def batches(rows: np.ndarray, size: int) -> list[np.ndarray]:
    """Nearly equal, since batch normalisation cannot learn from a last batch of one."""
    return np.array_split(rows, max(len(rows) // size, 1))


@torch.no_grad()
def _validation_loss(run: Run, model: nn.Module, validation: Examples, batch: int) -> float:
    model.eval()
    parts = batches(np.random.default_rng(0).permutation(validation.count), batch)
    with low_precision(run.device):
        return float(np.mean([validation.loss(rows, 2 * i).item() for i, rows in enumerate(parts)]))
