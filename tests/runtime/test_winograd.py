import shutil
from pathlib import Path

import numpy as np
import pytest

import edgefq
from edgefq.runtime import Runtime
from edgefq.runtime.backends import WINOGRAD_INT8
from edgefq.runtime.backends.cpu import CpuRunner
from edgefq.runtime.backends.winograd import WinogradRunner
from edgefq.runtime.bundle import Bundle

SAMPLES = Path(edgefq.__file__).parent / "samples"
SPLIT = [name for name, x in Bundle().manifest["networks"].items() if WINOGRAD_INT8 in x["graphs"]]


@pytest.mark.parametrize("name", SPLIT)
def test_the_kernels_compute_what_onnx_runtime_does(name):
    crops = [edgefq.Assessor().assess(path).fingers[0].source.planes for path in SAMPLES.iterdir()]
    mirrored = [planes[:, ::-1] for planes in crops]
    ours = WinogradRunner(Bundle().graph(name, WINOGRAD_INT8).files, 2).run_each(mirrored)
    theirs = CpuRunner(Bundle().graph(name, "int8").path, 1).run_each(mirrored)
    for found, expected in zip(ours, theirs, strict=True):
        assert found.keys() == expected.keys()
        for output, values in expected.items():
            # They are equal with AVX2. Elsewhere, ONNX Runtime may round a sum's ties otherwise.
            assert np.abs(found[output] - values).mean() <= 0.02 * np.abs(values).mean() + 1e-6


@pytest.mark.parametrize(
    ("best", "runner"), [("avx2", WinogradRunner), ("avx512", CpuRunner), ("neon", CpuRunner)]
)
def test_they_serve_only_a_processor_with_avx2_alone(monkeypatch, best, runner):
    monkeypatch.setattr(edgefq._kernels, "instruction_sets", lambda: [best])
    assert type(Runtime(Bundle(), "cpu", "int8").network("descriptors").runner) is runner


@pytest.mark.parametrize(
    ("old", "new"), [('"offset":', '"offset":9999999'), ('"add"', '"sum"'), ("{", "[")]
)
def test_damaged_layers_are_refused(tmp_path, old, new):
    graph = Bundle().graph("descriptors", WINOGRAD_INT8)
    files = [Path(shutil.copy(file, tmp_path)) for file in graph.files]
    files[1].write_text(files[1].read_text().replace(old, new, 1))
    with pytest.raises(edgefq.ModelError, match="damaged"):
        WinogradRunner(files, 1)
