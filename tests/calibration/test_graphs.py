import numpy as np
import onnx
import pytest
import torch

from edgefq.backends.cpu import CpuRunner
from edgefq.bundle import Graph
from edgefq_training.export import export_network
from edgefq_training.networks import RidgeNet
from edgefq_training.quality_stage import QualityModel


def test_every_precision_computes_what_torch_does(tmp_path):
    torch.manual_seed(0)
    model = QualityModel(RidgeNet())
    images = np.random.default_rng(0).integers(0, 256, (4, 288, 224, 2), dtype=np.uint8)
    with torch.no_grad():
        for _ in range(20):  # gives batch normalisation its statistics
            model.net.train()
            model(torch.from_numpy(images))
        score, _, quality_map = model.eval()(torch.from_numpy(images))
    export_network(model, "net", list(QualityModel.OUTPUTS), list(images), tmp_path)

    for precision, tolerance in (("fp32", 0.002), ("fp16", 0.005), ("int8", 0.015)):
        path = tmp_path / f"net.{precision}.onnx"
        found = CpuRunner(Graph(path, ""), 1).run(images)
        assert np.abs(found["map"] - quality_map.numpy()).mean() < tolerance < quality_map.std()
        assert found["contact_score"] == pytest.approx(score.numpy(), abs=50 * tolerance)
        assert b".py" not in path.read_bytes()[:20_000]
    weights = [t for t in onnx.load(path).graph.initializer if len(t.dims) == 4]
    assert (
        sum(t.data_type == onnx.TensorProto.INT8 for t in weights) == len(weights) - 4
    )  # but the heads
