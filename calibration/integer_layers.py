"""An INT8 graph in two parts: the layers that edgefq's kernels run, and the heads that are left."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

from edgefq import _kernels
from edgefq.runtime.backends.cpu import CpuRunner

from .graph_files import keep_outputs

Layer = dict[str, Any]


@dataclass(frozen=True)
class SplitGraph:
    layers: dict[str, Any]  # as `edgefq.runtime.backends.winograd` reads them
    heads: onnx.ModelProto


def split_graph(path: Path, weights: Sequence[Path] = ()) -> SplitGraph | None:
    """None where no 3 x 3 convolution would gain, as in a network of depthwise ones.

    A layer's offset counts through the files of `weights` as if they were one.
    """
    reader = _Reader(path, weights)
    if not (image := reader.image()):
        return None
    layers = reader.layers(image["name"])
    if not any(x["kind"] == "convolve" and (x["shape"][2], x["stride"]) == (3, 1) for x in layers):
        return None
    heads = _heads(onnx.load(path, load_external_data=False), [x["name"] for x in (image, *layers)])
    return SplitGraph({"image": image, "layers": layers}, heads)


def _heads(model: onnx.ModelProto, tensors: list[str]) -> onnx.ModelProto:
    """Takes those tensors as inputs of the same names, with their channels last."""
    graph = model.graph
    image = graph.input[0].name
    casts = {image} | {node.output[0] for node in graph.node if image in node.input}
    for node in graph.node:
        if node.op_type == "Shape" and node.input[0] in casts:  # the exporter's way to the batch
            node.CopyFrom(_constant_like(node, [1, *_image_shape(graph)]))
        node.input[:] = [f"{name}.planar" if name in tensors else name for name in node.input]
        if node.output[0] in tensors:
            name = node.output[0]
            node.CopyFrom(
                helper.make_node("Transpose", [name], [f"{name}.planar"], perm=[0, 3, 1, 2])
            )
    del graph.input[:]
    shape = [1, None, None, None]
    graph.input.extend(helper.make_tensor_value_info(x, TensorProto.UINT8, shape) for x in tensors)
    keep_outputs(model, [output.name for output in graph.output])
    return model


def _constant_like(shape_node: NodeProto, shape: list[int]) -> NodeProto:
    span = _attributes(shape_node)
    value = numpy_helper.from_array(np.array(shape[span.get("start") : span.get("end")], np.int64))
    return helper.make_node("Constant", [], shape_node.output, value=value)


def _image_shape(graph: onnx.GraphProto) -> list[int]:
    return [side.dim_value for side in graph.input[0].type.tensor_type.shape.dim[1:]]


def _attributes(node: NodeProto) -> dict[str, Any]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


def _decimals(values: Any) -> list[float]:
    """The shortest that read back as the same 32-bit floats."""
    return [float(str(value)) for value in np.asarray(values, np.float32)]


class _Reader:
    def __init__(self, path: Path, weights: Sequence[Path]) -> None:
        starts = accumulate((each.stat().st_size for each in weights), initial=0)
        self._starts = {each.name: start for each, start in zip(weights, starts, strict=False)}
        self._model = onnx.load(path, load_external_data=False)
        graph = self._model.graph
        self._tensors = {each.name: each for each in graph.initializer}
        self._producers = {name: node for node in graph.node for name in node.output}
        self._quantisers = [node for node in graph.node if node.op_type == "QuantizeLinear"]

    def image(self) -> Layer | None:
        """The first quantised tensor, if each of its levels follows from one value of the image."""
        for quantiser in self._quantisers:
            name, steps = quantiser.input[0], list[str]()
            while node := self._producers.get(name):
                name, steps = node.input[0], [node.op_type, *steps]
            if steps == ["Cast", "Sub", "Mul", "Transpose"]:
                return {
                    "name": quantiser.output[0],
                    "shape": _image_shape(self._model.graph),
                    "levels": self._levels(quantiser.output[0]),
                    "zero": self._zero(quantiser),
                }
        return None

    def layers(self, image: str) -> list[Layer]:
        """All that follow from the image through layers that the kernels have."""
        readers: dict[str, Callable[..., Layer | None]] = {
            "Conv": self._convolution,
            "Add": self._sum,
            "Resize": self._upsampling,
        }
        layers, known = [], {image}
        for quantiser in self._quantisers:
            node = self._producers[quantiser.input[0]]
            if node.op_type == "Relu" and self._zero(quantiser) == 0:  # rounding clips as it does
                node = self._producers[node.input[0]]
            terms = node.input[: 2 if node.op_type == "Add" else 1]
            sources = [self._producers[name] for name in terms if name in self._producers]
            inputs = [each.input[0] for each in sources if each.op_type == "DequantizeLinear"]
            is_reached = len(inputs) == len(terms) and known.issuperset(inputs)
            if is_reached and node.op_type in readers:
                scales = [self._values(each.input[1]) for each in (*sources, quantiser)]
                if layer := readers[node.op_type](node, *scales):
                    name = quantiser.output[0]
                    known.add(name)
                    layers.append(
                        {"name": name, "inputs": inputs, "zero": self._zero(quantiser), **layer}
                    )
        return layers

    def _convolution(self, node: NodeProto, before: np.ndarray, after: np.ndarray) -> Layer | None:
        filters, given = self._producers.get(node.input[1]), _attributes(node)
        if not (filters and filters.op_type == "DequantizeLinear"):
            return None
        weights = self._tensors[filters.input[0]]
        outputs, inputs, height, width = weights.dims
        strides, paddings = set(given.get("strides", [1])), set(given.get("pads", [0]))
        is_plain = {given.get("group", 1), *given.get("dilations", [])} == {1}
        is_even = height == width and len(strides) == len(paddings) == 1
        fits = not (outputs % _kernels.PANEL_WIDTH or inputs % 2)
        if not (is_plain and is_even and fits and max(paddings) <= _kernels.MOST_PADDING):
            return None
        biases = [self._values(self._producers[name].input[0]) for name in node.input[2:]]
        stored = onnx.external_data_helper.ExternalDataInfo(weights)
        return {
            "kind": "convolve",
            "shape": list(weights.dims),
            "offset": self._starts.get(stored.location, 0) + (stored.offset or 0),
            "stride": strides.pop(),
            "padding": paddings.pop(),
            "biases": biases[0].tolist() if biases else [0] * outputs,
            "multipliers": _decimals(before * self._values(filters.input[1]) / after),
        }

    def _sum(self, _: NodeProto, first: np.ndarray, second: np.ndarray, after: np.ndarray) -> Layer:
        return {"kind": "add", "ratios": _decimals([first / after, second / after])}

    def _upsampling(self, node: NodeProto, before: np.ndarray, after: np.ndarray) -> Layer | None:
        factors = node.input[2] in self._tensors and self._values(node.input[2]).tolist()
        repeats = _attributes(node).get("mode", b"nearest") == b"nearest"
        is_doubling = repeats and factors == [1, 1, 2, 2] and before == after
        return {"kind": "upsample"} if is_doubling else None

    def _levels(self, name: str) -> list[int]:
        probe = onnx.ModelProto()
        probe.CopyFrom(self._model)
        probe.graph.output.append(helper.make_tensor_value_info(name, TensorProto.UINT8, None))
        keep_outputs(probe, [name])
        ramp = np.resize(np.arange(256, dtype=np.uint8), _image_shape(probe.graph))
        (outputs,) = CpuRunner(probe.SerializeToString(), threads=1).run_each([ramp])
        return list(outputs[name].transpose(1, 2, 0).ravel()[:256].tolist())

    def _values(self, name: str) -> np.ndarray:
        return numpy_helper.to_array(self._tensors[name])

    def _zero(self, quantiser: NodeProto) -> int:
        return int(self._values(quantiser.input[2]))
