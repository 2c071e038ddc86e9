"""The range of each activation, from histograms whose memory does not grow with the images."""

from typing import Literal

import numpy as np
import onnx

from edgefq.errors import ModelError
from edgefq.runtime.backends.cpu import CpuRunner

from . import _histograms
from .layers import FloatGraph

Method = Literal["minmax", "percentile", "entropy", "mse"]
Range = tuple[float, float]

_BINS = 4096
_PERCENTILE = 0.9999
_SMALLEST_SPAN = 2.0**-10


class Histogram:
    def __init__(self) -> None:
        self.low = self.high = 0.0
        self.width = _SMALLEST_SPAN / _BINS
        self.counts = np.zeros(_BINS, np.int64)

    def add(self, values: np.ndarray) -> None:
        low, high = float(values.min()), float(values.max())
        if not np.isfinite([low, high]).all():
            raise ModelError("the network computes values that are not finite")
        self.low, self.high = min(self.low, low), max(self.high, high)
        while self.width * _BINS < max(self.high, -self.low):
            self.counts = np.pad(self.counts.reshape(-1, 2).sum(1), (0, _BINS // 2))
            self.width *= 2
        _histograms.count_magnitudes(values.ravel(), self.width, self.counts)

    def range(self, method: Method) -> Range:
        levels = 127 if self.low < 0 else 255
        kept = _BINS
        if method == "percentile":
            kept = 1 + int(np.searchsorted(self.counts.cumsum(), _PERCENTILE * self.counts.sum()))
        elif method == "entropy":
            kept = _histograms.least_divergence(self.counts, levels)
        elif method == "mse":
            kept = _histograms.least_squared_error(self.counts, levels)
        limit = kept * self.width
        return max(self.low, -limit), max(min(self.high, limit), _SMALLEST_SPAN)


class Observer:
    """Runs a network in floating point, as the SDK's runners do, and notes its activations."""

    def __init__(self, graph: FloatGraph) -> None:
        self._histograms = {name: Histogram() for name in graph.activations()}
        model = graph.copy()
        inner = set(self._histograms) - {output.name for output in model.graph.output}
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in sorted(inner))
        self._runner = CpuRunner(model.SerializeToString(), threads=1)
        self.input_shape, self.images = self._runner.input_shape, 0

    def run(self, batch: np.ndarray) -> dict[str, np.ndarray]:
        outputs = self._runner.run(batch)
        for name, histogram in self._histograms.items():
            histogram.add(outputs[name])
        self.images += len(batch)
        return outputs

    def ranges(self, method: Method) -> dict[str, Range]:
        return {name: histogram.range(method) for name, histogram in self._histograms.items()}
