"""TensorRT's real parser and builder, which TensorRT-RTX runs without a GPU."""

from importlib.util import find_spec

import pytest

import edgefq
from edgefq.backends import engines
from edgefq.backends.cpu import CpuRunner
from edgefq.bundle import Bundle, Graph

pytestmark = pytest.mark.skipif(not find_spec("tensorrt_rtx"), reason="needs tensorrt-rtx")


@pytest.mark.parametrize("precision", ["fp16", "fp32"])
@pytest.mark.parametrize("network", ["finder", "quality", "ridges"])
def test_every_float_graph_builds(network, precision):
    graph = Bundle().graph(network, precision)
    assert len(engines.build_engine(graph, CpuRunner(graph, 1).input_shape)) > 500_000


def test_a_graph_that_does_not_parse_is_named(tmp_path):
    (tmp_path / "junk.onnx").write_bytes(b"junk")
    with pytest.raises(edgefq.BackendError, match="cannot parse"):
        engines.build_engine(Graph(tmp_path / "junk.onnx", "0"), (8, 8, 2))
