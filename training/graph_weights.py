"""From a bundle's FP32 graph back to a network that can be trained."""

import copy

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm as BatchNorm

from edgefq.errors import ModelError
from edgefq_calibration.layers import FloatGraph


@torch.no_grad()
def load_graph(model: nn.Module, graph: FloatGraph, inputs: Tensor) -> None:
    """Makes `model` compute what the graph does, and leaves it in evaluation mode.

    Export folded each batch normalisation into the layer before it. Here it is given back the
    statistics of `inputs`, with the scale and shift that undo them. So the outputs are the graph's
    whatever `inputs` are, and stay close in training mode if they are a typical batch. Layers that
    `model` does not run, such as heads for training only, keep their weights.
    """
    names = {layer: name for name, layer in model.named_modules()}
    folded_bias: Tensor | float = 0.0

    def constant(name: str, like: Tensor) -> Tensor:
        if name not in graph.constants or graph.constants[name].shape != like.shape:
            raise ModelError(f"{graph.path} is of another design: it has no {name} of that shape")
        return torch.tensor(graph.constants[name]).to(like)

    def before_running(layer: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        nonlocal folded_bias
        if isinstance(layer, BatchNorm):
            _pass_through(layer, arguments[0], folded_bias)
        elif isinstance(layer, nn.Conv2d | nn.Linear):
            for name, parameter in layer.named_parameters(names[layer]):
                parameter.copy_(constant(name, parameter))
            folded_bias = 0.0
            if layer.bias is None:
                folded_bias = constant(f"{names[layer]}.weight_bias", layer.weight.flatten(1)[:, 0])

    untouched = copy.deepcopy(model.state_dict())
    hooks = [layer.register_forward_pre_hook(before_running) for layer in names]
    try:
        model.eval()(inputs)
    except ModelError:
        model.load_state_dict(untouched)
        raise
    finally:
        for hook in hooks:
            hook.remove()


def _pass_through(norm: BatchNorm, inputs: Tensor, bias: Tensor | float) -> None:
    """Sets `norm` to the statistics of `inputs`, yet to do nothing but add `bias`."""
    variance, mean = torch.var_mean(inputs.transpose(0, 1).flatten(1), 1, correction=0)
    state = {"running_mean": mean, "running_var": variance}
    state |= {"weight": (variance + norm.eps).sqrt(), "bias": mean + bias}
    norm.load_state_dict(norm.state_dict() | state)
