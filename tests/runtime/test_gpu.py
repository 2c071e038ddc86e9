"""Needs a GPU, TensorRT and PyCUDA. With those installed, a backend that fails is a failure."""

from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest

import edgefq

pytestmark = pytest.mark.skipif(not find_spec("pycuda"), reason="needs a GPU and PyCUDA")


@pytest.mark.parametrize(("precision", "points"), [("fp16", 1), ("fp32", 1), ("int8", 3)])
def test_tensorrt_agrees_with_the_cpu(samples, precision, points):
    paths = sorted(samples.iterdir()) * 8
    try:
        gpu = edgefq.Assessor(backend="tensorrt", precision=precision)
    except edgefq.BackendError as error:
        if precision == "int8" and "cannot build" in str(error):
            pytest.skip("this TensorRT cannot build INT8")
        raise
    expected = [
        r.score for r in edgefq.Assessor(backend="cpu", precision="fp32").assess_many(paths)
    ]
    assert [result.score for result in gpu.assess_many(paths)] == pytest.approx(
        expected, abs=points
    )
    with ThreadPoolExecutor(4) as pool:
        assert [r.score for r in pool.map(gpu.assess, paths)] == pytest.approx(expected, abs=points)


def test_templates_compare_across_backends(samples, matcher):
    template = edgefq.Matcher(backend="tensorrt").template(samples / "print_1.png")
    assert matcher.compare(template, matcher.template(samples / "print_2.png")).is_match
