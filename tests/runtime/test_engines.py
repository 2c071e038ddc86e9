"""TensorRT's real parser and builder, which TensorRT-RTX runs without a GPU."""

from importlib.util import find_spec

import pytest

import edgefq
from edgefq.runtime.backends import engines
from edgefq.runtime.bundle import Graph
from edgefq.runtime.contract import INPUT_SHAPES

pytestmark = pytest.mark.skipif(not find_spec("tensorrt_rtx"), reason="needs tensorrt-rtx")


@pytest.mark.slow
def test_every_network_builds_at_every_precision(edgefq_command, tmp_path):
    done = edgefq_command("build", "--out", tmp_path)
    assert done.returncode == 0, done.stdout
    assert [path.stat().st_size > 300_000 for path in tmp_path.iterdir()] == [True] * 3 * len(
        INPUT_SHAPES
    )


@pytest.mark.slow
def test_build_replaces_only_an_engine_of_the_same_graph(edgefq_command, tmp_path):
    command = ("build", "--precision", "fp16", "--out", tmp_path)
    (tmp_path / "quality.fp16.engine").write_text("precious")
    for _ in range(2):  # the second meets the first's engine of the finder
        done = edgefq_command(*command)
        assert done.returncode == 2 and "quality.fp16.engine is not" in done.stderr
    assert (tmp_path / "quality.fp16.engine").read_text() == "precious"


def test_a_graph_that_does_not_parse_is_named(tmp_path):
    (tmp_path / "junk.onnx").write_bytes(b"junk")
    with pytest.raises(edgefq.BackendError, match="cannot parse"):
        engines.build_engine(Graph((tmp_path / "junk.onnx",), "0"), (8, 8, 2))
