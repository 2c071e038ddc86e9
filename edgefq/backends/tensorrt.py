"""TensorRT engines, fed through pinned memory with PyCUDA."""

import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pycuda.driver as cuda

from ..bundle import Graph
from ..errors import BackendError
from .engines import MAX_BATCH, cached_engine, tensorrt


class TensorRtRunner:
    def __init__(self, graph: Graph, input_shape: tuple[int, ...]) -> None:
        cuda.init()
        device = cuda.Device(0)
        # The primary context, pushed around each call, works from any thread; `autoinit` does not.
        self._context = device.retain_primary_context()
        self._lock = threading.Lock()
        self._sessions: list[_Session] = []
        weakref.finalize(self, _release, self._context, self._sessions)
        with _current(self._context):
            gpu = f"{device.name()} {device.compute_capability()}"
            self._sessions.append(_Session(graph, input_shape, gpu))

    def run(self, batch: np.ndarray) -> dict[str, np.ndarray]:
        with self._lock, _current(self._context):
            starts = range(0, len(batch), MAX_BATCH)
            parts = [self._sessions[0].run(batch[start : start + MAX_BATCH]) for start in starts]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


class _Session:
    """Everything that must be made, used and freed while the CUDA context is current."""

    def __init__(self, graph: Graph, input_shape: tuple[int, ...], gpu: str) -> None:
        trt, logger = tensorrt()
        runtime = trt.Runtime(logger)
        engine = cached_engine(graph, input_shape, gpu, runtime.deserialize_cuda_engine)
        self.execution = engine.create_execution_context()
        if self.execution is None:
            raise BackendError(f"TensorRT cannot run its engine on {gpu}")
        # Attributes are freed in the order they were set, and these two must outlive the above.
        self.engine, self.runtime = engine, runtime
        self.stream = cuda.Stream()

        names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
        self.outputs = [n for n in names if engine.get_tensor_mode(n) == trt.TensorIOMode.OUTPUT]
        (self.input,) = set(names) - set(self.outputs)
        self.execution.set_input_shape(self.input, (MAX_BATCH, *input_shape))
        self.host: dict[str, np.ndarray] = {}
        self.device: dict[str, Any] = {}
        for name in names:
            shape = tuple(self.execution.get_tensor_shape(name))
            self.host[name] = cuda.pagelocked_empty(
                shape, trt.nptype(engine.get_tensor_dtype(name))
            )
            self.device[name] = cuda.mem_alloc(self.host[name].nbytes)
            self.execution.set_tensor_address(name, int(self.device[name]))

    def run(self, batch: np.ndarray) -> dict[str, np.ndarray]:
        host = {name: buffer[: len(batch)] for name, buffer in self.host.items()}
        host[self.input][:] = batch
        cuda.memcpy_htod_async(self.device[self.input], host[self.input], self.stream)
        shaped = self.execution.set_input_shape(self.input, batch.shape)
        if not (shaped and self.execution.execute_async_v3(self.stream.handle)):
            raise BackendError("TensorRT failed to run its engine")
        for name in self.outputs:
            cuda.memcpy_dtoh_async(host[name], self.device[name], self.stream)
        self.stream.synchronize()
        return {name: host[name].copy() for name in self.outputs}


@contextmanager
def _current(context: Any) -> Iterator[None]:
    context.push()
    try:
        yield
    finally:
        context.pop()


def _release(context: Any, sessions: list[_Session]) -> None:
    with _current(context):
        sessions.clear()
