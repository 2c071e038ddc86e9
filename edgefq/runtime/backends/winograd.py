"""INT8 on x86 without VNNI, where edgefq's Winograd kernels beat ONNX Runtime's direct ones."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ... import _kernels
from ...errors import ModelError
from .cpu import CpuRunner


def suits_this_processor() -> bool:
    return _kernels.instruction_sets()[-1] == "avx2"


class WinogradRunner(CpuRunner):
    """Runs the quantised layers itself, and leaves the heads after them to ONNX Runtime."""

    def __init__(self, files: Sequence[Path], threads: int) -> None:
        super().__init__(files[0], threads)
        try:
            _, layers, *parts = files
            weights = np.concatenate([np.fromfile(part, np.int8) for part in parts])
            plan = json.loads(layers.read_bytes())
            self.input_shape = tuple(plan["image"]["shape"])
            self._layers = _build(plan, weights, self._inputs)
        except (ValueError, LookupError, TypeError) as error:
            raise ModelError(f"the layers before {files[0]} are damaged: {error!r}") from error

    def _feed(self, image: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(self._inputs, self._layers.run(image), strict=True))


def _build(plan: dict[str, Any], weights: np.ndarray, outputs: list[str]) -> _kernels.IntegerLayers:
    image = plan["image"]
    built = _kernels.IntegerLayers(image["shape"], image["levels"], image["zero"])
    numbers = {image["name"]: 0}
    for layer in _needed(plan["layers"], outputs):
        first, *others = (numbers[name] for name in layer["inputs"])
        if layer["kind"] == "convolve":
            filters = weights[layer["offset"] :][: math.prod(layer["shape"])]
            number = built.convolve(
                first,
                filters.reshape(layer["shape"]),
                *(layer[key] for key in ("biases", "multipliers", "stride", "padding", "zero")),
            )
        elif layer["kind"] == "add":
            (second,), ratios = others, layer["ratios"]
            number = built.add(first, second, ratios[0], ratios[1], layer["zero"])
        elif layer["kind"] == "upsample":
            number = built.upsample(first)
        else:
            raise ValueError(f"no layer is of the kind {layer['kind']!r}")
        numbers[layer["name"]] = number
    built.finish([numbers[name] for name in outputs])
    return built


def _needed(layers: list[dict[str, Any]], outputs: list[str]) -> list[dict[str, Any]]:
    """A part of a network shares the whole one's list of layers."""
    names = set(outputs)
    for layer in reversed(layers):
        if layer["name"] in names:
            names.update(layer["inputs"])
    return [layer for layer in layers if layer["name"] in names]
