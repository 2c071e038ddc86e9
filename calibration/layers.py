"""A network's FP32 graph, and which parts of it can be quantised."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import numpy as np
import onnx
from onnx import NodeProto, numpy_helper

SCALE_KEEPING = ("Resize", "MaxPool")  # their output must have their input's scale
_JOINING = ("Add", "Concat", "AveragePool", *SCALE_KEEPING)


class FloatGraph:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._model = onnx.load(path)
        graph = self._model.graph
        self.constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        for node in graph.node:
            if node.op_type == "Cast" and node.input[0] in self.constants:  # weights are 16-bit
                self.constants[node.output[0]] = self.constants[node.input[0]].astype(np.float32)
        self.producers = {name: node for node in graph.node for name in node.output}
        self._readers = defaultdict(list)
        for node in graph.node:
            for name in node.input:
                self._readers[name].append(node)
        self._trunk = self._find_trunk()

    @property
    def layers(self) -> list[str]:
        """The convolutions that may be quantised, each named after its weights."""
        return [layer_name(node) for node in self._trunk if node.op_type == "Conv"]

    def copy(self) -> onnx.ModelProto:
        copied = onnx.ModelProto()
        copied.CopyFrom(self._model)
        return copied

    def activations(self) -> list[str]:
        nodes = self.quantised_nodes(self.layers)
        return list(
            dict.fromkeys(x for node in nodes for x in (*self.inputs(node), self.result(node)))
        )

    def quantised_nodes(self, layers: Collection[str]) -> list[NodeProto]:
        """These convolutions, and the sums and resamplings that take their results alone."""
        nodes = []
        results: set[str] = set()
        for node in self._trunk:
            joins = node.op_type != "Conv" and results.issuperset(self.inputs(node))
            if joins or (node.op_type == "Conv" and layer_name(node) in layers):
                nodes.append(node)
                results.add(self.result(node))
        return nodes

    @staticmethod
    def inputs(node: NodeProto) -> list[str]:
        return list(node.input if node.op_type in ("Add", "Concat") else node.input[:1])

    def result(self, node: NodeProto) -> str:
        """What the node gives, after the ReLU if that alone reads it."""
        readers = self._readers[node.output[0]]
        fused = len(readers) == 1 and readers[0].op_type == "Relu"
        return str(readers[0].output[0] if fused else node.output[0])

    def _find_trunk(self) -> list[NodeProto]:
        """What leads to a ReLU. The heads after the last one are cheap, and stay as they are."""
        needed: set[str] = set()
        trunk = []
        for node in reversed(self._model.graph.node):
            if node.op_type == "Relu" or needed.intersection(node.output):
                needed.update(node.input)
                if node.op_type in ("Conv", *_JOINING):
                    trunk.append(node)
        return trunk[::-1]


def layer_name(convolution: NodeProto) -> str:
    return str(convolution.input[1]).removesuffix(".weight")
