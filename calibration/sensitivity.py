"""Which layers have to stay in floating point."""

from collections.abc import Collection

import numpy as np

from edgefq.runtime.backends.cpu import CpuRunner

from .drift import Gauge
from .layers import FloatGraph
from .qdq import cpu_graph
from .ranges import Method, Observer
from .table import NetworkTable

TRIAL_IMAGES = 32
_MARGIN = 0.8  # of the budget, so that other images keep to it too


def make_table(
    graph: FloatGraph, observer: Observer, method: Method, gauge: Gauge, trials: np.ndarray
) -> NetworkTable:
    """Measures each layer alone, then leaves out the worst until the rest keep to the budget."""
    ranges, exact = observer.ranges(method), CpuRunner(graph.path, threads=1).run(trials)

    def error(layers: Collection[str]) -> float:
        runner = CpuRunner(cpu_graph(graph, ranges, layers).SerializeToString(), threads=1)
        return float(gauge.measure(exact, runner.run(trials)).mean())

    sensitivity = {layer: float(f"{error([layer]):.3g}") for layer in graph.layers}
    quantised, kept = sorted(sensitivity, key=sensitivity.__getitem__), []
    while quantised and error(quantised) > _MARGIN * gauge.budget:
        kept.append(quantised.pop())
    return NetworkTable(method, observer.images, ranges, kept, sensitivity)
