"""Trained weights for a run to start from: a bundle, a work folder or one checkpoint."""

import pickle
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn

from edgefq.errors import ArgumentError, ModelError
from edgefq.runtime.bundle import MANIFEST, Bundle
from edgefq.runtime.contract import INPUT_SHAPES
from edgefq_calibration.layers import FloatGraph

from ..graph_weights import load_graph
from ..run import Run
from .minutiae.network import MinutiaeHead, MinutiaeModel
from .networks import FinderNet, RidgeModel, RidgeNet

FURTHER_TRAINING_RATE = 0.1  # of the rate from random weights, which would undo what was learnt


def load_start(run: Run, model: nn.Module, inputs: Tensor) -> bool:
    """Whether a start has weights of the model's design. The first that has is loaded.

    `inputs` is a batch such as training will show.
    """
    for start in run.starts:
        if _load(start, model, inputs):
            run.console.print(f"{_name(model)} starts from {start}", markup=False, soft_wrap=True)
            return True
    if run.starts:
        run.console.print(f"{_name(model)} starts untrained: no --start has its design")
    return False


def check_starts(starts: tuple[Path, ...], models: list[nn.Module]) -> None:
    """Refuses a start that is of no use, before hours go into making data."""
    for start in starts:
        if not start.exists():
            raise ArgumentError(f"there is no bundle or checkpoint at {start}")
        blanks = (torch.zeros(1, *INPUT_SHAPES[_name(each)], dtype=torch.uint8) for each in models)
        if not any(_load(start, *pair) for pair in zip(models, blanks, strict=True)):
            raise ArgumentError(f"{start} holds no network of a design that edgefq trains")


def _name(model: nn.Module) -> str:
    names = {FinderNet: "finder", RidgeNet: "ridges", MinutiaeHead: "minutiae"}
    return names.get(type(model), "quality")


def _as_exported(model: nn.Module) -> nn.Module:
    if isinstance(model, MinutiaeHead):
        return MinutiaeModel(RidgeNet(), model)
    return RidgeModel(model) if isinstance(model, RidgeNet) else model


def _load(start: Path, model: nn.Module, inputs: Tensor) -> bool:
    if not (start / MANIFEST).exists():
        shapes = {name: values.shape for name, values in model.state_dict().items()}
        for weights in _checkpoints(start, _name(model)):
            if {name: values.shape for name, values in weights.items()} == shapes:
                model.load_state_dict(weights)
                return True
        return False
    bundle = Bundle(start)
    if isinstance(model, MinutiaeHead) and "minutiae" not in bundle.with_heads("ridges"):
        return False
    graph = FloatGraph(bundle.graph(_name(model), "fp32").path)
    try:
        load_graph(_as_exported(model), graph, inputs)
    except ModelError:
        return False
    return True


def _checkpoints(start: Path, name: str) -> Iterator[dict[str, Tensor]]:
    for path in start.glob(f"{name}.pt") if start.is_dir() else [start]:
        try:
            yield torch.load(path, map_location="cpu", weights_only=True)["model"]
        except (OSError, EOFError, RuntimeError, LookupError, TypeError, pickle.PickleError):
            raise ArgumentError(f"{path} is not a checkpoint of edgefq train") from None
