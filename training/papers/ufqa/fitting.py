"""The paper's optimiser and schedule: Adam, with a polynomial decay over whole epochs."""

import math
import time
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from ...devices import channels_last, low_precision
from ...progress import progress
from ...run import Run

_WEIGHT_DECAY, _POLYNOMIAL_POWER = 5e-4, 0.9
_SECONDS_BETWEEN_CHECKPOINTS = 120


def fit_adam(
    run: Run,
    name: str,
    model: nn.Module,
    loss: Callable[[np.ndarray, np.random.Generator], Tensor],
    rows: np.ndarray,
    epochs: int,
    batch: int,
    rate: float = 2e-4,
) -> None:
    """Resumes from the checkpoint of this name."""
    channels_last(model.to(run.device)).train()
    batches = math.ceil(len(rows) / batch)
    optimiser = torch.optim.Adam(model.parameters(), rate, weight_decay=_WEIGHT_DECAY, fused=True)
    steps, done, saved_at = epochs * batches, 0, time.monotonic()
    if run.path(name).exists():
        saved = run.load(name)
        model.load_state_dict(saved["model"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["steps"]
    with progress(run, name.rpartition("-")[0], steps) as show:
        for step in range(done, steps):
            epoch, number = divmod(step, batches)
            order = np.random.default_rng(run.seed_for("epoch", epoch)).permutation(rows)
            optimiser.param_groups[0]["lr"] = rate * (1 - step / steps) ** _POLYNOMIAL_POWER
            with low_precision(run.device):
                rng = np.random.default_rng(run.seed_for("partners", step))
                value = loss(order[number::batches], rng)
            optimiser.zero_grad()
            value.backward()
            optimiser.step()
            show(step + 1, f"epoch {epoch + 1}, loss {value.item():.2f}")
            if step + 1 == steps or time.monotonic() > saved_at + _SECONDS_BETWEEN_CHECKPOINTS:
                states = {"model": model.state_dict(), "optimiser": optimiser.state_dict()}
                run.save(name, {**states, "steps": step + 1})
                saved_at = time.monotonic()
    model.eval()
