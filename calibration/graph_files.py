"""Editing a graph so that several can share one file of weights."""

from collections.abc import Collection, Sequence
from pathlib import Path

import onnx
from onnx import helper


def move_weights(model: onnx.ModelProto, weights: Sequence[Path]) -> None:
    """Writes the kernels and matrices to the first file, and leaves references to it.

    The other files exist, and what one of them already holds is not written again.
    """
    own, held = weights[0], {path: path.read_bytes() for path in weights[1:]}
    with own.open("wb") as file:
        for tensor in model.graph.initializer:
            if len(tensor.dims) > 1:
                values = tensor.raw_data
                path = next((path for path in held if values in held[path]), own)
                offset = file.tell() if path == own else held[path].find(values)
                file.write(values if path == own else b"")
                onnx.external_data_helper.set_external_data(tensor, path.name, offset, len(values))
                tensor.ClearField("raw_data")


def keep_outputs(model: onnx.ModelProto, names: Collection[str]) -> None:
    """Drops the other outputs and whatever only they need, and puts the nodes in order."""
    graph, ordered = model.graph, []
    producers = {name: node for node in graph.node for name in node.output}
    needed: set[str] = set()

    def visit(name: str) -> None:
        if name not in needed and (node := producers.get(name)):
            needed.update(node.output)
            for each in node.input:
                visit(each)
            ordered.append(node)
        needed.add(name)

    outputs = [output for output in graph.output if output.name in names]
    for output in outputs:
        visit(output.name)
    constants = [each for each in graph.initializer if each.name in needed]
    inputs = [each for each in graph.input if each.name in needed]
    graph.CopyFrom(helper.make_graph(ordered, graph.name, inputs, outputs, constants))
