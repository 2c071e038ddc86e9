"""TensorRT engines, fed through pinned memory with PyCUDA."""

import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pycuda.driver as cuda

from ...errors import BackendError
from ..bundle import Graph
from .engines import PROFILES, cached_engine, tensorrt

_MOST = PROFILES[-1][-1]


class TensorRtRunner:
    def __init__(self, graph: Graph, input_shape: tuple[int, ...]) -> None:
        self.input_shape = input_shape
        cuda.init()
        device = cuda.Device(0)
        # The primary context, pushed around each call, works from any thread; `autoinit` does not.
        self._context = device.retain_primary_context()
        self._lock = threading.Lock()
        # The runtime, its engine, then a session for each profile. Each must outlive the next.
        self._owned: list[Any] = []
        weakref.finalize(self, _release, self._context, self._owned)
        with _current(self._context):
            trt, logger = tensorrt()
            gpu = f"{device.name()} {device.compute_capability()}"
            self._owned.append(trt.Runtime(logger))
            load = self._owned[0].deserialize_cuda_engine
            self._owned.append(cached_engine(graph, input_shape, gpu, load))
            for profile in range(len(PROFILES)):
                self._owned.append(_Session(self._owned[1], profile, input_shape))

    def run(self, batch: np.ndarray) -> dict[str, np.ndarray]:
        with self._lock, _current(self._context):
            parts = [self._run_part(batch[at : at + _MOST]) for at in range(0, len(batch), _MOST)]
        if len(parts) == 1:
            return parts[0]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _run_part(self, batch: np.ndarray) -> dict[str, np.ndarray]:
        session: _Session = next(each for each in self._owned[2:] if len(batch) <= each.most)
        return session.run(batch)


class _Session:
    """One profile's execution context and buffers, to be used while the CUDA context is current."""

    def __init__(self, engine: Any, profile: int, input_shape: tuple[int, ...]) -> None:
        trt, _ = tensorrt()
        self.most = PROFILES[profile][-1]
        settings = _graph_capture(trt, engine)
        self.execution = engine.create_execution_context(*settings)
        self.settings = settings  # attributes are freed in the order they were set
        self.stream = cuda.Stream()
        if self.execution is None or not self.execution.set_optimization_profile_async(
            profile, self.stream.handle
        ):
            raise BackendError("TensorRT cannot run its engine on this GPU")

        names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
        self.outputs = [n for n in names if engine.get_tensor_mode(n) == trt.TensorIOMode.OUTPUT]
        (self.input,) = set(names) - set(self.outputs)
        self.execution.set_input_shape(self.input, (self.most, *input_shape))
        self.batch = self.most
        self.host: dict[str, np.ndarray] = {}
        self.device: dict[str, Any] = {}
        for name in names:
            shape = tuple(self.execution.get_tensor_shape(name))
            dtype = trt.nptype(engine.get_tensor_dtype(name))
            self.host[name] = cuda.pagelocked_empty(shape, dtype)
            self.device[name] = cuda.mem_alloc(self.host[name].nbytes)
            self.execution.set_tensor_address(name, int(self.device[name]))

    def run(self, batch: np.ndarray) -> dict[str, np.ndarray]:
        host = {name: buffer[: len(batch)] for name, buffer in self.host.items()}
        host[self.input][:] = batch
        cuda.memcpy_htod_async(self.device[self.input], host[self.input], self.stream)
        if len(batch) != self.batch and self.execution.set_input_shape(self.input, batch.shape):
            self.batch = len(batch)
        if len(batch) != self.batch or not self.execution.execute_async_v3(self.stream.handle):
            raise BackendError("TensorRT failed to run its engine")
        for name in self.outputs:
            cuda.memcpy_dtoh_async(host[name], self.device[name], self.stream)
        self.stream.synchronize()
        return {name: host[name].copy() for name in self.outputs}


def _graph_capture(trt: Any, engine: Any) -> tuple[Any, ...]:
    """TensorRT-RTX can replay its launches as a CUDA graph. PyCUDA has no way to for the others."""
    if not hasattr(trt, "CudaGraphStrategy"):
        return ()
    config = engine.create_runtime_config()
    config.cuda_graph_strategy = trt.CudaGraphStrategy.WHOLE_GRAPH_CAPTURE
    return (config,)


@contextmanager
def _current(context: Any) -> Iterator[None]:
    context.push()
    try:
        yield
    finally:
        context.pop()


def _release(context: Any, owned: list[Any]) -> None:
    with _current(context):
        while owned:
            owned.pop()
