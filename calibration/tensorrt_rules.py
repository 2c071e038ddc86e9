"""Rewrites that keep a graph within TensorRT's rules, and leave its weights as they are."""

from collections.abc import Iterator

import numpy as np
from onnx import GraphProto, NodeProto, TensorProto, helper, numpy_helper

LEAST_EPSILON = float(np.finfo(np.float16).smallest_normal)  # a GPU may take less for zero

_FAILING_AT_ZERO = {"Div": 1, "Log": 0, "Reciprocal": 0}  # with the input that must not be
_KEEPING_ZERO = ("Cast", "Expand", "Identity", "Reshape", "Sqrt", "Squeeze", "Unsqueeze")
_GUARDS = {"Clip": (1,), "Add": (0, 1), "Max": (0, 1)}  # with the inputs that may be an epsilon


def conform_to_tensorrt(graph: GraphProto) -> None:
    _feed_only_a_cast(graph)
    _raise_epsilons(graph)


def _feed_only_a_cast(graph: GraphProto) -> None:
    """Nothing else may read a uint8 input. The exporter also takes the batch's size from it."""
    for given in graph.input:
        readers = [node for node in graph.node if given.name in node.input]
        shapes = [node for node in readers if node.op_type == "Shape"]
        if shapes and given.type.tensor_type.elem_type == TensorProto.UINT8:
            cast = next(node for node in readers if node.op_type == "Cast")
            for node in shapes:
                node.input[0] = cast.output[0]
            graph.node.remove(cast)
            graph.node.insert(0, cast)


def _raise_epsilons(graph: GraphProto) -> None:
    for attribute in (each for node in graph.node for each in node.attribute):
        if attribute.name == "epsilon":
            attribute.f = max(attribute.f, LEAST_EPSILON)
    scalars, replaced = _scalars(graph), set()
    for node, slot in list(_guarding_inputs(graph)):
        value = scalars.get(node.input[slot])
        if value is not None and 0 <= value.item() < LEAST_EPSILON:
            replaced.add(node.input[slot])
            node.input[slot] = f"{node.output[0]}.epsilon"  # its own: a zero may be shared
            epsilon = np.full_like(value, LEAST_EPSILON)
            graph.initializer.append(numpy_helper.from_array(epsilon, node.input[slot]))
    for name in replaced:
        _drop_if_unread(graph, name)


def _guarding_inputs(graph: GraphProto) -> Iterator[tuple[NodeProto, int]]:
    producers = {name: node for node in graph.node for name in node.output}
    for node in graph.node:
        if node.op_type in _FAILING_AT_ZERO:
            guard = producers.get(node.input[_FAILING_AT_ZERO[node.op_type]])
            while guard and guard.op_type in _KEEPING_ZERO:
                guard = producers.get(guard.input[0])
            if guard:
                yield from ((guard, slot) for slot in _GUARDS.get(guard.op_type, ()))


def _scalars(graph: GraphProto) -> dict[str, np.ndarray]:
    scalars = {
        each.name: numpy_helper.to_array(each) for each in graph.initializer if not each.dims
    }
    for node in graph.node:
        if node.op_type == "Cast" and node.input[0] in scalars:
            dtype = helper.tensor_dtype_to_np_dtype(helper.get_node_attr_value(node, "to"))
            scalars[node.output[0]] = scalars[node.input[0]].astype(dtype)
    return scalars


def _drop_if_unread(graph: GraphProto, name: str) -> None:
    if any(name in node.input for node in graph.node):
        return
    for constant in [each for each in graph.initializer if each.name == name]:
        graph.initializer.remove(constant)
    for cast in [node for node in graph.node if name in node.output]:
        graph.node.remove(cast)
        _drop_if_unread(graph, cast.input[0])
