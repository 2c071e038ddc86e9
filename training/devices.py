"""Which device to compute on."""

import os

import torch

from edgefq.errors import ArgumentError


def choose_device(name: str) -> torch.device:
    """Under torchrun, `auto` and `cuda` give each process its own GPU."""
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if name in ("auto", "cuda"):
        name = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"
    if name not in [f"cuda:{index}" for index in range(torch.cuda.device_count())]:
        raise ArgumentError(
            f"there is no device {name}; PyTorch sees {torch.cuda.device_count()} GPUs"
        )
    torch.cuda.set_device(name)
    return torch.device(name)
