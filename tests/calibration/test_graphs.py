import numpy as np
import onnx
import pytest
import torch

from edgefq.runtime.backends.cpu import CpuRunner
from edgefq.runtime.bundle import Bundle
from edgefq_calibration.bundle_writer import BundleWriter
from edgefq_calibration.inputs import InputRecorder
from edgefq_calibration.layers import FloatGraph
from edgefq_calibration.qdq import cpu_graph
from edgefq_calibration.table import TABLE, read_tables
from edgefq_training.shipped.export import export_network
from edgefq_training.shipped.quality.network import model_from_graph


@pytest.fixture(scope="module")
def crops(assessor, prints):
    paths = sorted(prints.glob("*.png"))[::3]
    recorder = InputRecorder(assessor.runtime.bundle)
    return np.stack([recorder.inputs(p).by_network["quality"][0] for p in paths])


@pytest.mark.slow
def test_every_graph_computes_what_torch_does(tmp_path, crops):
    model = model_from_graph(
        FloatGraph(Bundle().graph("quality", "fp32").path), torch.from_numpy(crops)
    )
    with torch.no_grad():
        score, quality_map, *_ = model(torch.from_numpy(crops))
    export_network(BundleWriter(tmp_path), "quality", model, list(crops))
    for precision, points in {"fp32": 0.05, "fp16": 0.3, "int8": 2, "int8-tensorrt": 2}.items():
        path = Bundle(tmp_path).graph("quality", precision).path
        onnx.checker.check_model(path, full_check=True)
        found = CpuRunner(path, 1).run(crops)
        assert found["score"] == pytest.approx(score.numpy(), abs=points) and score.std() > 3
        assert np.abs(found["map"] - quality_map.numpy()).mean() < points / 100
        assert b".py" not in path.read_bytes()[:20_000]


def test_the_tensorrt_graph_is_signed_and_symmetric_with_float_biases():
    graph = onnx.load(Bundle().graph("ridges", "int8-tensorrt").path).graph
    zeros = [onnx.numpy_helper.to_array(t) for t in graph.initializer if t.name.endswith(".zero")]
    assert len(zeros) > 30 and all(each.dtype == np.int8 and not each.any() for each in zeros)
    assert not any(n.input[2].endswith(".dq") for n in graph.node if n.op_type == "Conv")
    assert all(any(x.endswith(".dq") for x in n.input) for n in graph.node if n.op_type == "Add")


def test_each_layer_left_in_float_brings_the_graph_closer(crops):
    bundle = Bundle()
    graph, table = (
        FloatGraph(bundle.graph("quality", "fp32").path),
        read_tables(bundle.folder / TABLE),
    )
    exact = CpuRunner(graph.path, 1).run(crops)["map"]
    errors = []
    for layers in (graph.layers, graph.layers[3:], []):
        model = cpu_graph(graph, table["quality"].ranges, layers)
        errors.append(
            np.abs(CpuRunner(model.SerializeToString(), 1).run(crops)["map"] - exact).mean()
        )
    assert errors[0] > errors[1] > errors[2] == 0
