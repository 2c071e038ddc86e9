"""TensorRT engines, fed through pinned memory with PyCUDA."""

import logging
import os
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pycuda.driver as cuda

from ...errors import BackendError
from ..bundle import Graph
from ..threads import map_ahead
from .engines import PROFILES, EngineCache, tensorrt
from .gathering import Gatherer
from .runner import Runner
from .tensorrt_session import Session, launching

Outputs = dict[str, np.ndarray]
Check = Callable[[Runner, int], None]  # raises unless a batch of this size gives the known answers

_LANES = 2  # one copies while the other computes
_FEW, _MOST = (profile[-1] for profile in PROFILES)

_log = logging.getLogger(__name__)


class TensorRtRunner(Runner):
    def __init__(self, graph: Graph, input_shape: tuple[int, ...], check: Check) -> None:
        self.input_shape = input_shape
        self._engine = _Engine(input_shape, check)
        weakref.finalize(self, self._engine.release)
        self._engine.load(graph)
        lanes = [partial(self._engine.run, lane) for lane in reversed(range(_LANES))]
        self._gatherer = Gatherer(lanes, _MOST)

    def run(self, batch: np.ndarray) -> Outputs:
        if self._engine.process != os.getpid():
            raise BackendError(
                "CUDA cannot be used after a fork: start the process with spawn, "
                'or use backend="cpu"'
            )
        if len(batch) <= _MOST:
            return self._gatherer.run(batch)
        return _joined(list(map_ahead(self._gatherer.run, _parts(batch, _MOST), _LANES)))


class _Engine:
    """It makes a session for a lane and profile when the first batch needs one."""

    def __init__(self, input_shape: tuple[int, ...], check: Check) -> None:
        cuda.init()
        self.process, self._device = os.getpid(), cuda.Device(0)
        # The primary context, pushed around each call, works from any thread; `autoinit` does not.
        self._context = self._device.retain_primary_context()
        self._input_shape, self._check = input_shape, check
        self._sessions: dict[tuple[int, int], Session] = {}
        self._made: list[Session] = []  # with any that failed its check
        self._takes_many = True
        # Each must outlive the next, and all of them the sessions.
        self._runtime: Any = None
        self._engine: Any = None
        self._config: Any = None
        self._kernels: Any = None  # TensorRT-RTX compiles its own, and at each start without this

    def load(self, graph: Graph) -> None:
        trt, logger = tensorrt()
        self._cache = EngineCache(
            graph, f"{self._device.name()} {self._device.compute_capability()}"
        )
        with self._current(), launching:
            self._runtime = trt.Runtime(logger)
            self._engine = self._cache.engine(
                self._input_shape, self._runtime.deserialize_cuda_engine
            )
            if hasattr(trt, "CudaGraphStrategy"):  # TensorRT-RTX alone
                self._config = self._engine.create_runtime_config()
                self._kernels = self._config.create_runtime_cache()
                if stored := self._cache.read("kernels"):
                    self._kernels.deserialize(stored)  # refuses those of another driver
            self._session(lane=0, profile=0)

    def run(self, lane: int, batches: list[np.ndarray]) -> list[Outputs]:
        with self._current():
            if sum(map(len, batches)) <= _FEW:
                return self._session(lane, profile=0).run_as_one(batches)
            if session := self._session_for_many(lane):
                return session.run_as_one(batches)
            run = self._session(lane, profile=0).run
            return [_joined([run(part) for part in _parts(batch, _FEW)]) for batch in batches]

    def release(self) -> None:
        if self.process != os.getpid():
            return
        with self._current(), launching:
            if self._sessions:
                self._save_kernels()  # with those compiled since, for particular sizes of batch
            self._sessions.clear()
            self._made.clear()
            self._kernels = self._config = self._engine = self._runtime = None

    def _session_for_many(self, lane: int) -> Session | None:
        try:
            return self._session(lane, profile=1) if self._takes_many else None
        except (BackendError, cuda.Error) as error:
            _log.warning("the GPU will take %d images at a time: %s", _FEW, error)
            self._takes_many = False
            return None

    def _session(self, lane: int, profile: int) -> Session:
        if (lane, profile) not in self._sessions:
            with launching:
                session = Session(self._engine, self._kernels, profile, self._input_shape)
                self._made.append(session)
                self._check(session, PROFILES[profile][0])
                self._sessions[lane, profile] = session
                self._save_kernels()
        return self._sessions[lane, profile]

    def _save_kernels(self) -> None:
        if self._kernels is not None and (kernels := self._kernels.serialize()) is not None:
            self._cache.write("kernels", bytes(kernels))

    @contextmanager
    def _current(self) -> Iterator[None]:
        self._context.push()
        try:
            yield
        finally:
            self._context.pop()


def _parts(batch: np.ndarray, size: int) -> list[np.ndarray]:
    return [batch[start : start + size] for start in range(0, len(batch), size)]


def _joined(parts: list[Outputs]) -> Outputs:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
