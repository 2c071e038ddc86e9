"""The training loop: resumable, on one process or several, and within a budget."""

import copy
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel
from torch.optim.lr_scheduler import LambdaLR

from edgefq.errors import Error

from .devices import channels_last
from .optimisers import Optimisers
from .progress import progress
from .run import Run

Batch = dict[str, Tensor]
Losses = Callable[[Batch], dict[str, Tensor]]  # already weighted, by name
RateSchedule = Callable[[int, float], float]  # the rate's factor, by steps and the budget's share

_SECONDS_BETWEEN_CHECKPOINTS = 60
_STEPS_BETWEEN_REPORTS = 20  # reading a loss makes the host wait for the GPU
_WARM_UP_STEPS, _LONGEST_WARM_UP_SHARE = 100, 0.05
_COOL_DOWN_SHARE = 0.6


def warm_up_and_cool_down(steps: int, share: float) -> float:
    warming = max((steps + 1) / _WARM_UP_STEPS, share / _LONGEST_WARM_UP_SHARE)
    return min(warming, 1, max(1 - share, 0.005) / _COOL_DOWN_SHARE)


def polynomial_decay(power: float) -> RateSchedule:
    return lambda _, share: max(1 - share, 0) ** power


@dataclass(frozen=True)
class Budget:
    """Training ends at whichever limit comes first. `time.process_time` counts CPU seconds."""

    seconds: float = math.inf
    steps: float = math.inf
    clock: Callable[[], float] = time.monotonic


@dataclass(frozen=True)
class Validation:
    """Measured every so many steps and at the end. Training stops once it no longer improves."""

    error: Callable[[], float]
    every: int
    patience: int  # measurements without a lower error


@dataclass
class _Spending:
    budget: Budget
    steps: int = 0
    seconds: float = 0.0
    errors: list[float] = field(default_factory=list)  # of each validation
    best: dict[str, Tensor] | None = None  # the weights with the lowest of them

    def stalled(self, validation: Validation | None) -> bool:
        if validation is None or not self.errors:
            return False
        return len(self.errors) - self.errors.index(min(self.errors)) > validation.patience

    def validate(self, model: nn.Module, validation: Validation) -> None:
        model.eval()
        with torch.no_grad():
            error = validation.error()
        if error < min(self.errors, default=math.inf):
            self.best = copy.deepcopy(model.state_dict())
        self.errors.append(error)
        model.train()

    @property
    def share(self) -> float:
        return max(self.steps / self.budget.steps, self.seconds / self.budget.seconds)


class _Objective(nn.Module):
    """A model and its losses as one module, which PyTorch can distribute and capture."""

    def __init__(self, model: nn.Module, losses: Losses) -> None:
        super().__init__()
        self.model, self.losses = model, losses

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        return self.losses(batch)


def fit(
    run: Run,
    name: str,
    model: nn.Module,
    batches: Callable[[int], Batch],
    losses: Losses,
    budget: Budget,
    optimisers: Optimisers,
    cuda_graph: bool = False,
    validation: Validation | None = None,
    schedule: RateSchedule = warm_up_and_cool_down,
) -> None:
    """Trains until the budget is spent, counting what the checkpoint of this name has used.

    `batches` takes a step's number and gives tensors on the run's device. For `cuda_graph` their
    shapes must not change, and `losses` must copy nothing to or from the host. With
    `validation`, the model is left with the weights that had its lowest error.
    """
    parts = optimisers(channels_last(model.to(run.device)).train())
    spent = _Spending(budget)
    if run.path(name).exists():
        saved = run.load(name)
        model.load_state_dict(saved["model"])
        for part, state in zip(parts, saved["optimiser"], strict=True):
            part.load_state_dict(state)
        spent = _Spending(budget, saved["steps"], saved["seconds"], **saved.get("validated", {}))
    schedulers = [LambdaLR(part, lambda _: schedule(spent.steps, spent.share)) for part in parts]
    objective = _prepared(run, _Objective(model, losses), batches, cuda_graph)

    started, saved_at = budget.clock() - spent.seconds, spent.seconds
    means = None
    with progress(run, name, 1) as show:
        while spent.share < 1 and not spent.stalled(validation):
            named = objective(batches(spent.steps))
            values = torch.stack(list(named.values()))
            model.zero_grad()
            values.sum().backward()
            spent.steps += 1
            spent.seconds = _first_process_says(run, budget.clock() - started)
            for scheduler in schedulers:
                scheduler.optimizer.step()
                scheduler.step()

            means = values.detach() if means is None else means.lerp(values.detach(), 0.02)
            if validation and (spent.share >= 1 or spent.steps % validation.every == 0):
                spent.validate(model, validation)
            ended = spent.share >= 1 or spent.stalled(validation)
            due = ended or spent.seconds >= saved_at + _SECONDS_BETWEEN_CHECKPOINTS
            if due or spent.steps % _STEPS_BETWEEN_REPORTS == 0:
                show(spent.share, _report(spent.steps, list(named), means.tolist()))
            if due:
                _save(run, name, model, parts, spent)
                saved_at = spent.seconds
    run.wait_for_all()
    if spent.best:
        model.load_state_dict(spent.best)
    model.eval()


def _prepared(
    run: Run, objective: Any, batches: Callable[[int], Batch], cuda_graph: bool
) -> Losses:
    if cuda_graph and run.device.type == "cuda":
        torch.backends.cudnn.benchmark = True
        inputs: Any = {name: values.clone() for name, values in batches(0).items()}
        objective = torch.cuda.make_graphed_callables(objective, (inputs,))
    return DistributedDataParallel(objective) if run.processes > 1 else objective


def _first_process_says(run: Run, seconds: float) -> float:
    """One clock for all processes, so that they keep one rate and stop on one step."""
    shared = torch.tensor(seconds, dtype=torch.float64)
    if run.processes > 1:
        dist.broadcast(shared, 0)
    return shared.item()


def _report(steps: int, names: list[str], means: list[float]) -> str:
    text = f"step {steps}: " + ", ".join(map("{} {:.3f}".format, names, means))
    if not math.isfinite(sum(means)):
        raise Error(f"training diverged, and its last checkpoint is kept ({text})")
    return text


def _save(
    run: Run, name: str, model: nn.Module, parts: list[torch.optim.Optimizer], spent: _Spending
) -> None:
    if run.rank == 0:
        states = {"model": model.state_dict(), "optimiser": [part.state_dict() for part in parts]}
        spending = {"steps": spent.steps, "seconds": spent.seconds}
        validated = {"errors": spent.errors, "best": spent.best}
        run.save(name, {**states, **spending, "validated": validated})
