"""FP32 and FP16 graphs that share one file of 16-bit weights."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from .graph_files import move_weights
from .tensorrt_rules import conform_to_tensorrt


def write_float_graphs(
    model: onnx.ModelProto, folder: Path, name: str, borrowed: Sequence[Path] = ()
) -> dict[str, list[Path]]:
    """The files of each precision, the graph first. `borrowed` files hold some of the weights."""
    weights = [folder / f"{name}.weights", *borrowed]
    halved = _with_half_weights(model, weights)
    files = {}
    for precision, convert in (("fp32", _computing_in_float), ("fp16", _computing_in_half)):
        path = folder / f"{name}.{precision}.onnx"
        converted = onnx.ModelProto()
        converted.CopyFrom(halved)
        convert(converted.graph)
        conform_to_tensorrt(converted.graph)
        path.write_bytes(converted.SerializeToString())
        onnx.checker.check_model(path, full_check=True)
        files[precision] = [path, *weights]
    return files


def _with_half_weights(model: onnx.ModelProto, weights: list[Path]) -> onnx.ModelProto:
    halved = onnx.ModelProto()
    halved.CopyFrom(model)
    del halved.graph.value_info[:]
    # ONNX wants Resize's scales in FP32 whatever the data's type.
    scales = {name for n in model.graph.node if n.op_type == "Resize" for name in n.input[1:]}
    for tensor in halved.graph.initializer:
        if tensor.data_type == TensorProto.FLOAT and tensor.name not in scales:
            values = numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
    move_weights(halved, weights)
    return halved


def _computing_in_float(graph: onnx.GraphProto) -> None:
    """Casts each weight back; runtimes fold these casts when they load the graph."""
    for tensor in graph.initializer:
        if tensor.data_type == TensorProto.FLOAT16:
            name, tensor.name = tensor.name, f"{tensor.name}.half"
            cast = helper.make_node("Cast", [tensor.name], [name], to=TensorProto.FLOAT)
            graph.node.insert(0, cast)


def _computing_in_half(graph: onnx.GraphProto) -> None:
    """Inputs stay uint8 and outputs FP32, so that callers need not know the precision."""
    outputs = [output.name for output in graph.output]
    for node in graph.node:
        if node.op_type == "Cast" and node.attribute[0].i == TensorProto.FLOAT:
            node.attribute[0].i = TensorProto.FLOAT16
        for names in (node.input, node.output):
            names[:] = [f"{name}.half" if name in outputs else name for name in names]
    for name in outputs:
        graph.node.append(helper.make_node("Cast", [f"{name}.half"], [name], to=TensorProto.FLOAT))
