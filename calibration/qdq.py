"""The two INT8 graphs that one table yields. Neither runtime is fast on the other's."""

from collections.abc import Collection
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from .graph_files import keep_outputs
from .layers import SCALE_KEEPING, FloatGraph
from .ranges import Range

_CPU_WEIGHT_LEVELS = 63  # with 127, ONNX Runtime's sums overflow on x86 processors without VNNI
_LEAST_SCALE = 1e-7  # a channel with no weights still has a bias to hold


def cpu_graph(
    graph: FloatGraph, ranges: dict[str, Range], layers: Collection[str]
) -> onnx.ModelProto:
    """Unsigned activations on both sides of each node, with integer weights and biases."""
    editor, ranges = _Editor(graph.copy()), dict(ranges)
    for node in graph.quantised_nodes(layers):
        if node.op_type in SCALE_KEEPING:
            ranges[graph.result(node)] = ranges[node.input[0]]
        for slot, name in enumerate(graph.inputs(node)):
            editor.rewire(node, slot, editor.rounded(name, *_unsigned(ranges[name])))
        editor.round_for_all(graph.result(node), *_unsigned(ranges[graph.result(node)]))
        if node.op_type == "Conv":
            weights = graph.constants[node.input[1]]
            scales = _channel_scales(weights, _CPU_WEIGHT_LEVELS)
            editor.rewire(node, 1, editor.integers(node.input[1], weights, scales, np.int8))
            for name in node.input[2:]:
                both = scales * _unsigned(ranges[node.input[0]])[0]
                editor.rewire(node, 2, editor.integers(name, graph.constants[name], both, np.int32))
    return editor.finished()


def tensorrt_graph(
    graph: FloatGraph, ranges: dict[str, Range], layers: Collection[str]
) -> onnx.ModelProto:
    """Signed and symmetric inputs only, with float biases. Weights stay in their shared file."""
    editor = _Editor(onnx.load(graph.path, load_external_data=False))
    for node in graph.quantised_nodes(layers):
        for slot, name in enumerate(graph.inputs(node)):
            # TensorRT fuses a sum into the convolution before it, if only the skip is quantised.
            fused = node.op_type == "Add" and graph.producers[name].op_type == "Conv"
            if node.op_type in ("Conv", "Add") and not fused:
                scale = np.float32(max(-ranges[name][0], ranges[name][1]) / 127)
                editor.rewire(node, slot, editor.rounded(name, scale, np.int8(0)))
        if node.op_type == "Conv":
            scales = _channel_scales(graph.constants[node.input[1]], 127)
            zeros = np.zeros(len(scales), np.int8)
            editor.rewire(node, 1, editor.rounded(node.input[1], scales, zeros, axis=0))
    return editor.finished()


def _unsigned(span: Range) -> tuple[np.float32, np.uint8]:
    scale = (span[1] - span[0]) / 255
    return np.float32(scale), np.uint8(round(-span[0] / scale))


def _channel_scales(weights: np.ndarray, levels: int) -> np.ndarray:
    return np.maximum(np.abs(weights).max((1, 2, 3)) / levels, _LEAST_SCALE).astype(np.float32)


class _Editor:
    def __init__(self, model: onnx.ModelProto) -> None:
        self._model = model
        self._nodes = {name: node for node in model.graph.node for name in node.output}
        self._readers = list(model.graph.node)
        self._added: list[onnx.NodeProto] = []

    def rewire(self, node: onnx.NodeProto, slot: int, name: str) -> None:
        self._nodes[node.output[0]].input[slot] = name

    def rounded(self, name: str, scale: Any, zero: Any, **axis: Any) -> str:
        """The name of this tensor once it has been through INT8."""
        if f"{name}.dq" not in self._nodes:
            steps = self._constant(f"{name}.scale", scale), self._constant(f"{name}.zero", zero)
            self._add("QuantizeLinear", [name, *steps], f"{name}.q", **axis)
            self._add("DequantizeLinear", [f"{name}.q", *steps], f"{name}.dq", **axis)
        return f"{name}.dq"

    def round_for_all(self, name: str, scale: Any, zero: Any) -> None:
        rounded = self.rounded(name, scale, zero)
        for node in self._readers:
            node.input[:] = [rounded if each == name else each for each in node.input]

    def integers(self, name: str, values: np.ndarray, scales: np.ndarray, dtype: Any) -> str:
        limits = np.iinfo(dtype)
        levels = (
            np.rint(values.T / scales.astype(float)).T.clip(limits.min, limits.max).astype(dtype)
        )
        inputs = [
            self._constant(f"{name}.q", levels),
            self._constant(f"{name}.scale", scales),
            self._constant(f"{name}.zero", np.zeros(len(scales), dtype)),
        ]
        self._add("DequantizeLinear", inputs, f"{name}.dq", axis=0)
        return f"{name}.dq"

    def finished(self) -> onnx.ModelProto:
        """With its nodes in order, and without what no output needs."""
        graph = self._model.graph
        graph.node.extend(self._added)
        keep_outputs(self._model, [output.name for output in graph.output])
        return self._model

    def _add(self, kind: str, inputs: list[str], output: str, **axis: Any) -> None:
        self._nodes[output] = helper.make_node(kind, inputs, [output], **axis)
        self._added.append(self._nodes[output])

    def _constant(self, name: str, values: Any) -> str:
        self._model.graph.initializer.append(numpy_helper.from_array(np.asarray(values), name))
        return name
