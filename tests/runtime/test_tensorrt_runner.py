"""The runner's own logic, against stand-ins for CUDA and TensorRT that compute on the CPU.

They show that buffers, batches, contexts and the cache are handled; `test_gpu` shows the rest.
"""

import copy
import gc
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

import edgefq
from edgefq.cli import app
from edgefq.runtime import Runtime, backends
from edgefq.runtime.backends import engines
from edgefq.runtime.backends.cpu import CpuRunner
from edgefq.runtime.bundle import Bundle


class FakeGpu:
    def __init__(self):
        self.memory, self.depth, self.builds, self.error = [], {}, 0, 0.0
        self.faulty = ".onnx"  # the graphs whose engines are out by `error`
        self.profiles, self.batches, self.compilations, self.most_bytes = [], [], 0, 2**40
        self.unbuildable, self.synchronize = (), lambda: None

    def push(self, by=1):
        self.depth[threading.get_ident()] = self.depth.get(threading.get_ident(), 0) + by

    def pop(self):
        self.push(-1)

    def bytes_at(self, address, array):
        assert self.depth.get(threading.get_ident()), "no context is current"
        return self.memory[address][: array.nbytes].view(array.dtype).reshape(array.shape)

    def allocate(self, size):
        if size > self.most_bytes:
            raise MemoryError("out of memory")
        self.memory.append(np.zeros(size, np.uint8))
        return len(self.memory) - 1

    def build(self, graph, input_shape):
        if any(part in graph.path.name for part in self.unbuildable):
            raise edgefq.BackendError("cannot build")
        self.builds += 1
        return bytes(graph.path)


class FakeKernels:
    def __init__(self):
        self.compiled = b""

    def serialize(self):
        return memoryview(self.compiled)

    def deserialize(self, blob):
        self.compiled = blob


class FakeConfig:
    __slots__ = ("allocation", "cuda_graph_strategy", "kernels")

    def create_runtime_cache(self):
        return FakeKernels()

    def set_runtime_cache(self, kernels):
        self.kernels = kernels

    def set_execution_context_allocation_strategy(self, allocation):
        self.allocation = allocation


class FakeEngine:
    """A copy of it is an execution context."""

    def __init__(self, gpu, plan):
        self.gpu, self.name = gpu, plan.decode()
        self.runner = CpuRunner(Path(plan.decode()), 1)
        image = np.zeros((1, *self.runner.input_shape), np.uint8)
        self.examples = {"image": image, **self.runner.run(image)}
        self.num_io_tensors = len(self.examples)
        self.get_tensor_name = list(self.examples).__getitem__

    def create_runtime_config(self):
        return FakeConfig()

    def create_execution_context(self, settings):
        if isinstance(settings, FakeConfig):
            self.gpu.compilations += not settings.kernels.compiled
            settings.kernels.compiled, settings = b"kernels", settings.allocation
        assert settings == "by profile"
        return copy.copy(self)

    def set_optimization_profile_async(self, profile, stream):
        self.gpu.profiles.append(profile)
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
        self.gpu.batches.append(len(batch))
        error = self.gpu.error if self.gpu.faulty in self.name else 0
        for name, values in self.runner.run(batch).items():
            self.gpu.bytes_at(self.addresses[name], values)[:] = values + error
        return True


def forget_the_bindings():
    for name in ("tensorrt", "tensorrt_session"):
        sys.modules.pop(f"edgefq.runtime.backends.{name}", None)


def as_tensorrt_rtx(trt):
    trt.IRuntimeCache = FakeKernels
    trt.CudaGraphStrategy = SimpleNamespace(WHOLE_GRAPH_CAPTURE="whole")


def finder_and_thumbnails(count):
    thumbnails = np.random.default_rng(0).integers(256, size=(count, 128, 192, 4), dtype=np.uint8)
    return Runtime(Bundle(), "tensorrt", "fp32").network("finder").runner, thumbnails


@pytest.fixture
def gpu(monkeypatch, tmp_path):
    gpu = FakeGpu()
    device = SimpleNamespace(
        retain_primary_context=lambda: gpu, name=lambda: "Fake", compute_capability=lambda: (8, 7)
    )
    driver = SimpleNamespace(
        init=lambda: None,
        Device=lambda index: device,
        Stream=lambda: SimpleNamespace(handle=0, synchronize=lambda: gpu.synchronize()),
        Error=MemoryError,
        pagelocked_empty=np.empty,
        mem_alloc=gpu.allocate,
        memcpy_htod_async=lambda to, array, stream: np.copyto(gpu.bytes_at(to, array), array),
        memcpy_dtoh_async=lambda array, at, stream: np.copyto(array, gpu.bytes_at(at, array)),
    )
    gpu.trt = trt = SimpleNamespace(
        __name__="tensorrt",
        __version__="10.3",
        Runtime=lambda logger: SimpleNamespace(
            deserialize_cuda_engine=lambda plan: FakeEngine(gpu, plan)
        ),
        TensorIOMode=SimpleNamespace(OUTPUT="output"),
        ExecutionContextAllocationStrategy=SimpleNamespace(ON_PROFILE_CHANGE="by profile"),
        nptype=lambda dtype: dtype,
    )
    monkeypatch.setitem(sys.modules, "pycuda", SimpleNamespace(driver=driver))
    monkeypatch.setitem(sys.modules, "pycuda.driver", driver)
    forget_the_bindings()
    monkeypatch.setattr(backends, "find_spec", lambda name: True)
    monkeypatch.setattr(engines, "tensorrt", lambda: (trt, None))
    monkeypatch.setattr(engines, "build_engine", gpu.build)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    yield gpu
    forget_the_bindings()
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
    thumbnails = np.random.default_rng(0).integers(256, size=(34, 128, 192, 4), dtype=np.uint8)
    finder = on_gpu.runtime.network("finder").runner
    found = finder.run(thumbnails)["contact"]
    assert len(found) == 34 and found[-1] == finder.run(thumbnails[-1:])["contact"][0]


def test_a_missing_tensorrt_is_named(monkeypatch):
    monkeypatch.setattr(backends, "find_spec", lambda name: None)
    assert edgefq.Assessor().backend_reason == "TensorRT is not installed"
    with pytest.raises(edgefq.BackendError, match="not installed"):
        edgefq.Assessor(backend="tensorrt")


def test_a_lone_thread_gets_one_small_session_until_it_needs_more(gpu):
    finder, thumbnails = finder_and_thumbnails(5)
    finder.run(thumbnails[:4])
    assert gpu.profiles == [0]
    finder.run(thumbnails)
    assert gpu.profiles == [0, 1]


def test_without_memory_for_large_batches_it_runs_small_ones(gpu, caplog):
    finder, thumbnails = finder_and_thumbnails(6)
    gpu.most_bytes = 0
    assert finder.run(thumbnails)["contact"][5] == finder.run(thumbnails[5:])["contact"][0]
    assert max(gpu.batches) == 4 and "out of memory" in caplog.text


@pytest.mark.parametrize("fails", [False, True])
def test_two_batches_overlap_and_threads_that_wait_share_the_next(gpu, fails):
    finder, thumbnails = finder_and_thumbnails(6)
    expected = [finder.run(image[None])["contact"] for image in thumbnails]
    held, let_go = threading.Semaphore(0), threading.Event()

    def synchronize():
        if len(gpu.batches) in (1, 3):  # the second is the new lane's check
            held.release()
            let_go.wait(30)
        elif fails and gpu.batches[-1] == 4:
            raise edgefq.BackendError("the GPU fell off the bus")

    gpu.batches, gpu.synchronize = [], synchronize
    with ThreadPoolExecutor(6) as pool:
        runs = []
        for image in thumbnails:
            runs.append(pool.submit(finder.run, image[None]))
            assert len(runs) > 2 or held.acquire(timeout=30)
        while len(finder._gatherer._waiting) < 4:
            time.sleep(0.001)
        let_go.set()
    assert gpu.batches == [1, 1, 1, 4]
    for number, run in enumerate(runs):
        if fails and number >= 2:
            assert "fell off" in str(run.exception())
        else:
            assert run.result()["contact"] == expected[number]
    gpu.synchronize = lambda: None
    assert finder.run(thumbnails[:1])["contact"] == expected[0]


def test_compiled_kernels_are_kept_between_starts(gpu):
    as_tensorrt_rtx(gpu.trt)
    for _ in range(2):
        finder_and_thumbnails(1)
    assert gpu.compilations == 1
    next(engines.cache_folder().glob("*.kernels")).write_bytes(b"damaged")
    finder_and_thumbnails(1)
    assert (gpu.compilations, gpu.builds) == (2, 1)


def test_a_forked_child_is_told_that_it_has_no_gpu(gpu, monkeypatch):
    finder, thumbnails = finder_and_thumbnails(1)
    monkeypatch.setattr(os, "getpid", lambda: 0)
    with pytest.raises(edgefq.BackendError, match="after a fork"):
        finder.run(thumbnails)


@pytest.mark.parametrize(
    ("unbuildable", "options", "status"),
    [
        (["int8", "fp16"], [], 0),
        (["int8"], ["--precision", "int8"], 1),
        (["fp16", "fp32"], [], 1),
    ],
)
def test_build_fails_only_for_what_is_needed(gpu, unbuildable, options, status):
    gpu.unbuildable = unbuildable
    done = CliRunner().invoke(app, ["build", *options])
    assert done.exit_code == status and "left out: cannot build" in done.output


def test_build_takes_a_released_model_by_its_id(gpu):
    options = ["--precision", "fp16", "--model", "96331eadcfaced4d"]
    assert CliRunner().invoke(app, ["build", *options]).exit_code == 0


def test_the_stand_ins_have_the_names_of_the_real_bindings(gpu):
    real = pytest.importorskip("tensorrt_rtx")
    as_tensorrt_rtx(gpu.trt)
    for name, fake in vars(gpu.trt).items():
        members = vars(fake) if isinstance(fake, SimpleNamespace) else ()
        assert hasattr(real, name) and all(hasattr(getattr(real, name), x) for x in members)
    for fake, *kinds in (
        (FakeKernels, real.IRuntimeCache),
        (FakeConfig, real.IRuntimeConfig),
        (FakeEngine, real.ICudaEngine, real.IExecutionContext),
    ):
        methods = [name for name, value in vars(fake).items() if callable(value)]
        assert all(any(hasattr(kind, name) for kind in kinds) for name in methods)
