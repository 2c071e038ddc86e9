"""From trained networks to the files of a bundle."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import nn

from edgefq.bundle import file_digest, short_id
from edgefq_calibration.half import write_float_graphs
from edgefq_calibration.int8 import write_int8_graph

_OPSET = 18  # within what TensorRT 10.3 parses


def export_network(
    model: nn.Module, name: str, outputs: list[str], inputs: Sequence[np.ndarray], folder: Path
) -> dict[str, Any]:
    """Writes every precision's graph, calibrated on `inputs`; returns the manifest's entry."""
    graph = _to_onnx(model, outputs, inputs[0])
    files = write_float_graphs(graph, folder, name)
    files["int8"] = [folder / f"{name}.int8.onnx"]
    write_int8_graph(graph, inputs, files["int8"][0])
    return {
        "id": short_id(name, file_digest(files["fp32"][1])),
        "graphs": {
            precision: {path.name: file_digest(path) for path in paths}
            for precision, paths in files.items()
        },
        "thresholds": {},
    }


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
