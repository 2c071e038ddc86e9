import numpy as np
import onnx
import pytest
from onnx import numpy_helper, parser

from edgefq.runtime.backends.cpu import CpuRunner
from edgefq.runtime.bundle import SHIPPED, Bundle
from edgefq_calibration.bundle_writer import BundleWriter
from edgefq_calibration.tensorrt_rules import conform_to_tensorrt

AS_EXPORTED = """
<ir_version: 8, opset_import: ["": 18]>
g (uint8[batch, 4, 4, 2] image) => (float[batch, 4, 4, 2] unit, float[batch, 4, 4, 2] positive)
<float tiny = {1e-12}, int64[1] last = {3}> {
    size = Shape(image)
    x = Cast <to = 1> (image)
    norm = ReduceL2(x, last)
    guarded = Clip(norm, tiny)
    spread = Expand(guarded, size)
    unit = Div(x, spread)
    positive = Clip(x, tiny)
}
"""


def check_rules(graph):
    assert [node.op_type for node in graph.node if "image" in node.input] == ["Cast"]
    producers = {name: node for node in graph.node for name in node.output}
    constants = {each.name: each for each in graph.initializer}
    for node in graph.node:
        if node.op_type == "Clip" and producers[node.input[0]].op_type == "ReduceL2":
            assert numpy_helper.to_array(constants[node.input[1]]) >= 2**-14


# A Winograd graph is the end of a network, and only the CPU runs it.
WHOLE_GRAPHS = sorted(x for x in SHIPPED.rglob("*.onnx") if "winograd" not in x.name)


@pytest.mark.parametrize("path", WHOLE_GRAPHS, ids=lambda path: path.name)
def test_the_packaged_graphs_keep_the_rules(path):
    model = onnx.load(path, load_external_data=False)
    check_rules(model.graph)
    before = model.SerializeToString()
    conform_to_tensorrt(model.graph)
    assert model.SerializeToString() == before


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_an_exported_graph_is_brought_within_them(tmp_path, precision):
    BundleWriter(tmp_path).add_network("any", parser.parse_model(AS_EXPORTED))
    path = Bundle(tmp_path).graph("any", precision).path
    check_rules(onnx.load(path).graph)
    outputs = CpuRunner(path, 1).run(np.uint8([0, 9]).repeat(32).reshape(2, 4, 4, 2))
    assert outputs["unit"][:, 0, 0, 0] == pytest.approx([0, 0.5**0.5], abs=1e-3)
    assert outputs["positive"].min() == 0
