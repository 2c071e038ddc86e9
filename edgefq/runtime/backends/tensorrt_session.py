"""An engine's execution context and its buffers, for use while the CUDA context is current."""

import threading
from typing import Any

import numpy as np
import pycuda.driver as cuda

from ...errors import BackendError
from .engines import PROFILES, tensorrt
from .runner import Runner

# TensorRT-RTX records a CUDA graph as it launches, which another thread's allocation would spoil.
launching = threading.RLock()


class Session(Runner):
    """For one profile, and one thread at a time."""

    def __init__(
        self, engine: Any, kernels: Any, profile: int, input_shape: tuple[int, ...]
    ) -> None:
        trt, _ = tensorrt()
        self.input_shape, self._size = input_shape, PROFILES[profile][-1]
        settings = _settings(trt, engine, kernels)
        self._execution = engine.create_execution_context(settings)
        self._settings = settings  # attributes are freed in the order they were set
        self._stream = cuda.Stream()
        if self._execution is None or not self._execution.set_optimization_profile_async(
            profile, self._stream.handle
        ):
            raise BackendError("TensorRT cannot run its engine on this GPU")

        names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
        self._outputs = [n for n in names if engine.get_tensor_mode(n) == trt.TensorIOMode.OUTPUT]
        (self._input,) = set(names) - set(self._outputs)
        self._execution.set_input_shape(self._input, (self._size, *input_shape))
        self._host: dict[str, np.ndarray] = {}
        self._device: dict[str, Any] = {}
        for name in names:
            shape = tuple(self._execution.get_tensor_shape(name))
            dtype = trt.nptype(engine.get_tensor_dtype(name))
            self._host[name] = cuda.pagelocked_empty(shape, dtype)
            self._device[name] = cuda.mem_alloc(self._host[name].nbytes)
            self._execution.set_tensor_address(name, int(self._device[name]))

    def run(self, batch: np.ndarray) -> dict[str, np.ndarray]:
        return self.run_as_one([batch])[0]

    def run_as_one(self, batches: list[np.ndarray]) -> list[dict[str, np.ndarray]]:
        size = sum(map(len, batches))
        host = {name: buffer[:size] for name, buffer in self._host.items()}
        np.concatenate(batches, out=host[self._input])
        with launching:
            cuda.memcpy_htod_async(self._device[self._input], host[self._input], self._stream)
            shape = host[self._input].shape
            if size != self._size and self._execution.set_input_shape(self._input, shape):
                self._size = size
            if size != self._size or not self._execution.execute_async_v3(self._stream.handle):
                raise BackendError("TensorRT failed to run its engine")
            for name in self._outputs:
                cuda.memcpy_dtoh_async(host[name], self._device[name], self._stream)
        self._stream.synchronize()
        results, start = [], 0
        for batch in batches:
            rows = slice(start, start := start + len(batch))
            results.append({name: host[name][rows].copy() for name in self._outputs})
        return results


def _settings(trt: Any, engine: Any, kernels: Any) -> Any:
    # By default, every context takes the memory of the largest profile.
    allocation = trt.ExecutionContextAllocationStrategy.ON_PROFILE_CHANGE
    if kernels is None:
        return allocation
    config = engine.create_runtime_config()
    config.set_execution_context_allocation_strategy(allocation)
    config.set_runtime_cache(kernels)
    config.cuda_graph_strategy = trt.CudaGraphStrategy.WHOLE_GRAPH_CAPTURE
    return config
