"""The optimisers that `fit` takes. Each function gives a way to make them for a model."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.overrides import TorchFunctionMode

from .devices import has_bfloat16

Optimisers = Callable[[nn.Module], list[Optimizer]]

_PRETRAINED_RATE = 1 / 8  # of the others'


def muon(rate: float, pretrained: Iterable[nn.Parameter] = ()) -> Optimisers:
    """Muon for the hidden convolutions and AdamW for the rest, slowly for `pretrained` ones."""
    slow = list(pretrained)

    def make(model: nn.Module) -> list[Optimizer]:
        taken: set[Tensor] = set(slow)
        convolutions = [m for m in model.modules() if isinstance(m, nn.Conv2d)]
        hidden = [m.weight for m in convolutions if m.bias is None and m.groups == 1]
        kernels = [kernel for kernel in hidden if kernel not in taken]
        taken.update(kernels)
        others = [p for p in model.parameters() if p not in taken]
        groups: list[dict[str, Any]] = [
            {"params": others},
            {"params": slow, "lr": rate * _PRETRAINED_RATE},
        ]
        adam = torch.optim.AdamW(groups, rate, (0.9, 0.99), weight_decay=0.01, fused=True)
        return [_KernelMuon(kernels, rate), adam]

    return make


def adam(rate: float, weight_decay: float = 0) -> Optimisers:
    return lambda model: [
        torch.optim.Adam(model.parameters(), rate, weight_decay=weight_decay, fused=True)
    ]


class _KernelMuon(torch.optim.Muon):
    """Muon takes matrices, so it is given views of the kernels, which must be channels-last."""

    def __init__(self, kernels: list[Tensor], rate: float) -> None:
        self._views = {x: x.detach().permute(0, 2, 3, 1).view(len(x), -1) for x in kernels}
        self._precision = nullcontext if has_bfloat16(kernels[0].device) else _WithoutBfloat16
        super().__init__(list(self._views.values()), rate, 0.05, adjust_lr_fn="match_rms_adamw")

    def step(self, closure: Any = None) -> Any:
        for kernel, matrix in self._views.items():
            gradient = kernel.grad
            matrix.grad = None if gradient is None else gradient.permute(0, 2, 3, 1).flatten(1)
        with self._precision():
            return super().step(closure)


class _WithoutBfloat16(TorchFunctionMode):
    """PyTorch's Muon always orthogonalises in bfloat16, and has no option against it."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **kwargs or {})
        is_coarse = isinstance(result, Tensor) and result.dtype == torch.bfloat16
        return result.float() if is_coarse else result
