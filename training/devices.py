"""Which device to compute on, and in which precision and layout."""

import os

import torch

from edgefq.errors import ArgumentError

from .run import Model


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


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is many times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()  # noqa: SLF001 (it has no public name)


def low_precision(device: torch.device) -> torch.autocast:
    native = has_bfloat16(device)
    # A CUDA graph cannot hold the cache, and no weight is used twice in a step.
    return torch.autocast(device.type, torch.bfloat16, enabled=native, cache_enabled=False)


def channels_last(model: Model) -> Model:
    """The layout in which convolutions run fastest."""
    for layer in model.modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.weight.data = layer.weight.data.to(memory_format=torch.channels_last)
    return model
