"""The runner's own logic, against stand-ins for CUDA and TensorRT that compute on the CPU.

They show that buffers, batches, contexts and the cache are handled; `test_gpu` shows the rest.
"""

import copy
import gc
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import edgefq
from edgefq.runtime import backends
from edgefq.runtime.backends import engines
from edgefq.runtime.backends.cpu import CpuRunner


class FakeGpu:
    def __init__(self):
        self.memory, self.depth, self.builds, self.error = [], {}, 0, 0.0
        self.faulty = ".onnx"  # the graphs whose engines are out by `error`

    def push(self, by=1):
        self.depth[threading.get_ident()] = self.depth.get(threading.get_ident(), 0) + by

    def pop(self):
        self.push(-1)

    def bytes_at(self, address, array):
        assert self.depth.get(threading.get_ident()), "no context is current"
        return self.memory[address][: array.nbytes].view(array.dtype).reshape(array.shape)

    def allocate(self, size):
        self.memory.append(np.zeros(size, np.uint8))
        return len(self.memory) - 1

    def build(self, graph, input_shape):
        self.builds += 1
        return bytes(graph.path)


class FakeEngine:
    """A copy of it is an execution context."""

    def __init__(self, gpu, plan):
        self.gpu, self.name = gpu, plan.decode()
        self.runner = CpuRunner(Path(plan.decode()), 1)
        image = np.zeros((1, *self.runner.input_shape), np.uint8)
        self.examples = {"image": image, **self.runner.run(image)}
        self.num_io_tensors = len(self.examples)
        self.get_tensor_name = list(self.examples).__getitem__

    def create_execution_context(self):
        return copy.copy(self)

    def set_optimization_profile_async(self, profile, stream):
        self.profile, self.addresses = engines.PROFILES[profile], {}
        return True

    def set_tensor_address(self, name, address):
        self.addresses[name] = address

    def get_tensor_mode(self, name):
        return "input" if name == "image" else "output"

    def get_tensor_dtype(self, name):
        return self.examples[name].dtype

    def get_tensor_shape(self, name):
        return (self.shape[0], *self.examples[name].shape[1:])

    def set_input_shape(self, name, shape):
        self.shape = shape
        return self.profile[0] <= shape[0] <= self.profile[-1]

    def execute_async_v3(self, stream):
        batch = self.gpu.bytes_at(self.addresses["image"], np.empty(self.shape, np.uint8))
        error = self.gpu.error if self.gpu.faulty in self.name else 0
        for name, values in self.runner.run(batch).items():
            self.gpu.bytes_at(self.addresses[name], values)[:] = values + error
        return True


@pytest.fixture
def gpu(monkeypatch, tmp_path):
    gpu = FakeGpu()
    device = SimpleNamespace(
        retain_primary_context=lambda: gpu, name=lambda: "Fake", compute_capability=lambda: (8, 7)
    )
    driver = SimpleNamespace(
        init=lambda: None,
        Device=lambda index: device,
        Stream=lambda: SimpleNamespace(handle=0, synchronize=lambda: None),
        pagelocked_empty=np.empty,
        mem_alloc=gpu.allocate,
        memcpy_htod_async=lambda to, array, stream: np.copyto(gpu.bytes_at(to, array), array),
        memcpy_dtoh_async=lambda array, at, stream: np.copyto(array, gpu.bytes_at(at, array)),
    )
    trt = SimpleNamespace(
        __name__="tensorrt",
        __version__="10.3",
        Runtime=lambda logger: SimpleNamespace(
            deserialize_cuda_engine=lambda plan: FakeEngine(gpu, plan)
        ),
        TensorIOMode=SimpleNamespace(OUTPUT="output"),
        nptype=lambda dtype: dtype,
    )
    monkeypatch.setitem(sys.modules, "pycuda", SimpleNamespace(driver=driver))
    monkeypatch.setitem(sys.modules, "pycuda.driver", driver)
    monkeypatch.delitem(sys.modules, "edgefq.runtime.backends.tensorrt", raising=False)
    monkeypatch.setattr(backends, "find_spec", lambda name: True)
    monkeypatch.setattr(engines, "tensorrt", lambda: (trt, None))
    monkeypatch.setattr(engines, "build_engine", gpu.build)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    yield gpu
    sys.modules.pop("edgefq.runtime.backends.tensorrt", None)
    gc.collect()
    assert not any(gpu.depth.values()), "a context was left current"


def test_auto_takes_tensorrt_and_it_works_in_batches_and_threads(gpu, contact):
    assessor = edgefq.Assessor(threads=5)
    assert (assessor.backend, assessor.precision) == ("tensorrt", "fp16")
    images = [contact[: 400 - 10 * n] for n in range(19)]
    expected = [
        r.score for r in edgefq.Assessor(backend="cpu", precision="fp16").assess_many(images)
    ]
    assert len(set(expected)) > 3
    assert [result.score for result in assessor.assess_many(images)] == expected
    with ThreadPoolExecutor(3) as pool:
        assert [result.score for result in pool.map(assessor.assess, images)] == expected


def test_engines_are_cached_and_a_damaged_one_is_rebuilt(gpu):
    edgefq.Assessor()
    edgefq.Assessor()
    assert gpu.builds == 2
    engine = next(engines.cache_folder().iterdir())
    engine.write_bytes(engine.read_bytes()[:-1])
    assert edgefq.Assessor().backend == "tensorrt" and gpu.builds == 3


def test_a_cache_that_cannot_be_written_does_not_stop_it(gpu):
    engines.cache_folder().write_text("a file is in the way")
    assert edgefq.Assessor().backend == "tensorrt"


@pytest.mark.parametrize("error", [3.0, float("nan")])
def test_wrong_answers_send_auto_to_the_cpu_and_fail_when_asked_for(gpu, error):
    gpu.error = error
    assessor = edgefq.Assessor()
    assert assessor.backend == "cpu" and "computes a wrong" in assessor.backend_reason
    with pytest.raises(edgefq.BackendError, match="computes a wrong"):
        edgefq.Assessor(backend="tensorrt")


def test_auto_passes_over_a_precision_that_is_wrong(gpu):
    gpu.error, gpu.faulty = 9.0, "quality.fp16"
    assessor = edgefq.Assessor()
    assert (assessor.backend, assessor.precision) == ("tensorrt", "fp32")
    assert "fp16 quality" in assessor.backend_reason


def test_int8_and_a_batch_past_the_largest_profile(gpu, contact, assessor):
    on_gpu = edgefq.Assessor(precision="int8")
    assert on_gpu.backend == "tensorrt"
    assert abs(on_gpu.assess(contact).score - assessor.assess(contact).score) <= 2
    thumbnails = np.random.default_rng(0).integers(256, size=(130, 128, 192, 4), dtype=np.uint8)
    finder = on_gpu.runtime.network("finder").runner
    found = finder.run(thumbnails)["contact"]
    assert len(found) == 130 and found[-1] == finder.run(thumbnails[-1:])["contact"][0]


def test_a_missing_tensorrt_is_named(monkeypatch):
    monkeypatch.setattr(backends, "find_spec", lambda name: None)
    assert edgefq.Assessor().backend_reason == "TensorRT is not installed"
    with pytest.raises(edgefq.BackendError, match="not installed"):
        edgefq.Assessor(backend="tensorrt")
