"""The INT8 graph for ONNX Runtime on the CPU."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization

_TRUNK = ("Conv", "Relu", "Add", "Resize", "AveragePool", "Concat")


def write_int8_graph(model: onnx.ModelProto, inputs: Iterable[np.ndarray], path: Path) -> None:
    """Ranges come from `inputs`, each one image as the SDK prepares it."""
    feeds = ({model.graph.input[0].name: image[None]} for image in inputs)

    class Reader(quantization.CalibrationDataReader):
        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(feeds, None)

    logging.disable(logging.WARNING)  # its advice to preprocess does not apply to an exported graph
    try:
        with tempfile.TemporaryDirectory() as folder:
            onnx.save(model, source := Path(folder) / "float.onnx")
            quantization.quantize_static(
                source,
                path,
                Reader(),
                nodes_to_quantize=_trunk_nodes(model.graph),
                activation_type=quantization.QuantType.QUInt8,
                per_channel=True,
                reduce_range=True,  # 8-bit weights overflow on x86 processors without VNNI
                # The mean of each image's extremes ignores the rare outliers that waste levels.
                extra_options={"CalibMovingAverage": True},
            )
    finally:
        logging.disable(logging.NOTSET)


def _trunk_nodes(graph: onnx.GraphProto) -> list[str]:
    """What leads to a ReLU. The heads after the last one are cheap, and stay in floating point."""
    needed: set[str] = set()
    names = []
    for node in reversed(graph.node):
        if node.op_type == "Relu" or needed.intersection(node.output):
            needed.update(node.input)
            if node.op_type in _TRUNK:
                names.append(node.name)
    return names
