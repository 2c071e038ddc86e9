"""A resumable training loop whose learning rate follows a time budget."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
import torch.distributed as dist
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from torch import Tensor, nn

from .run import Run
from .shipped.networks import channels_last

# Takes the step's number and the share of the budget spent, and gives weighted losses by name.
Step = Callable[[int, float], dict[str, Tensor]]

_SECONDS_BETWEEN_CHECKPOINTS = 60
_WARM_UP_STEPS = 40
_COOL_DOWN_SHARE = 0.6


class Optimiser:
    """Muon for the hidden convolutions and AdamW for the rest.

    Muon takes matrices, so it is given views of the kernels, which must be channels-last.
    """

    def __init__(self, model: nn.Module, rate: float) -> None:
        self.rate = rate
        convolutions = [m for m in model.modules() if isinstance(m, nn.Conv2d)]
        self.kernels = [m.weight for m in convolutions if m.bias is None and m.groups == 1]
        self.matrices = [_as_matrix(kernel.detach()) for kernel in self.kernels]
        hidden = {id(kernel) for kernel in self.kernels}
        others = [p for p in model.parameters() if id(p) not in hidden]
        self.parts = [
            torch.optim.Muon(self.matrices, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, weight_decay=0.01, betas=(0.9, 0.99), fused=True),
        ]

    def step(self, rate_share: float) -> None:
        for kernel, matrix in zip(self.kernels, self.matrices, strict=True):
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)
        for part in self.parts:
            part.param_groups[0]["lr"] = self.rate * rate_share
            part.step()


def _as_matrix(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)


def fit(run: Run, name: str, model: nn.Module, step: Step, seconds: float, rate: float) -> None:
    """Trains until `seconds` have been spent, counting those in the checkpoint of this name."""
    channels_last(model.to(run.device))
    optimiser = Optimiser(model.train(), rate)
    steps, spent = 0, 0.0
    if run.path(name).exists():
        saved = run.load(name)
        model.load_state_dict(saved["model"])
        for part, state in zip(optimiser.parts, saved["optimiser"], strict=True):
            part.load_state_dict(state)
        steps, spent = saved["steps"], saved["seconds"]

    started, saved_at = time.monotonic() - spent, spent
    means: dict[str, float] = {}
    with progress(run, name, seconds) as show:
        while spent < seconds:
            losses = step(steps, spent / seconds)
            model.zero_grad()
            torch.stack(list(losses.values())).sum().backward()
            spent = _share_gradients(run, model, time.monotonic() - started)
            steps += 1
            cooling = max(1 - spent / seconds, 0.01) / _COOL_DOWN_SHARE
            optimiser.step(min(steps / _WARM_UP_STEPS, cooling, 1))

            for key, loss in losses.items():
                means[key] = 0.98 * means.get(key, loss.item()) + 0.02 * loss.item()
            show(spent, f"step {steps}: " + ", ".join(f"{k} {v:.3f}" for k, v in means.items()))
            due = spent >= min(seconds, saved_at + _SECONDS_BETWEEN_CHECKPOINTS)
            if due and run.rank == 0:
                states = [part.state_dict() for part in optimiser.parts]
                counts = {"steps": steps, "seconds": spent}
                run.save(name, {"model": model.state_dict(), "optimiser": states, **counts})
                saved_at = spent
    run.wait_for_all()
    model.eval()


def _share_gradients(run: Run, model: nn.Module, spent: float) -> float:
    """Averages gradients over processes, and their clocks too, so that all stop on one step."""
    if run.processes == 1:
        return spent
    gradients = [p.grad for p in model.parameters() if p.grad is not None]
    clock = torch.tensor([spent], device=run.device)
    shared = torch.cat([*(gradient.flatten() for gradient in gradients), clock]) / run.processes
    dist.all_reduce(shared)
    pieces = shared[:-1].split([gradient.numel() for gradient in gradients])
    for gradient, piece in zip(gradients, pieces, strict=True):
        gradient.copy_(piece.view(gradient.shape))
    return shared[-1].item()


@contextmanager
def progress(run: Run, name: str, total: float) -> Iterator[Callable[[float, str], None]]:
    """A bar on a terminal, and a line for every fiftieth of the work in a log."""
    console = run.console
    columns = (TextColumn(name), BarColumn(), TimeRemainingColumn(), "{task.description}")
    logged = 0
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=total)

        def show(done: float, note: str) -> None:
            nonlocal logged
            bar.update(task, completed=done, description=note)
            if not console.is_terminal and int(50 * done / total) > logged:
                logged = int(50 * done / total)
                console.print(f"{name} {min(done / total, 1):.0%} {note}", soft_wrap=True)

        yield show


def low_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it; emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)
