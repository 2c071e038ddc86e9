"""From a trained network to its graphs in a bundle."""

import logging
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import torch
from torch import nn

from edgefq.runtime.contract import OUTPUTS
from edgefq_calibration.bundle_writer import BundleWriter
from edgefq_calibration.drift import GAUGES
from edgefq_calibration.ranges import Observer
from edgefq_calibration.sensitivity import TRIAL_IMAGES, make_table

_OPSET = 18  # within what TensorRT 10.3 parses
_CALIBRATION_IMAGES = 256


def export_network(
    writer: BundleWriter,
    name: str,
    model: nn.Module,
    inputs: Sequence[Any],
    outputs: Sequence[str] = (),
) -> None:
    """Writes every precision's graph, calibrated on an even spread of `inputs`."""
    images = np.stack([inputs[row] for row in spread(len(inputs), _CALIBRATION_IMAGES)])
    writer.add_network(name, _to_onnx(model.cpu(), list(outputs or OUTPUTS[name]), images[0]))
    graph = writer.float_graph(name)
    observer = Observer(graph)
    for image in images:
        observer.run(image[None])
    trials = images[spread(len(images), TRIAL_IMAGES)]
    writer.quantise(name, make_table(graph, observer, "mse", GAUGES[name], trials))


def spread(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).astype(int)


def _to_onnx(model: nn.Module, outputs: list[str], example: np.ndarray) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        program = torch.onnx.export(
            model.eval(),
            (torch.from_numpy(np.stack([example, example])),),
            input_names=["image"],
            output_names=outputs,
            dynamic_shapes=({0: "batch"},),
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    graph: Any = program.model_proto
    # The exporter notes each node's source file, which is the trainer's own business.
    parts: Any = graph.graph
    for item in (graph, parts, *parts.node, *parts.input, *parts.output, *parts.initializer):
        del item.metadata_props[:]
    del parts.value_info[:]
    return graph
