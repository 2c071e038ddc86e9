"""Building TensorRT engines, and keeping them between runs."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...errors import ArgumentError, BackendError
from ...system.files import write_atomically
from ..bundle import Graph, short_id

# The fewest, usual and most images of a batch: one frame's fingers, and several threads'.
PROFILES = ((1, 1, 4), (5, 16, 32))
_DIGEST_BYTES = 32


@cache
def tensorrt() -> tuple[Any, Any]:
    """The module, and the one logger that must outlive everything made with it."""
    if not (name := next(filter(find_spec, ("tensorrt", "tensorrt_rtx")), None)):
        raise BackendError("TensorRT is not installed")
    try:
        module = import_module(name)
    except (ImportError, OSError) as error:
        raise BackendError(f"TensorRT cannot be loaded: {error}") from error
    if name == "tensorrt" and tuple(map(int, module.__version__.split(".")[:2])) < (10, 3):
        raise BackendError(f"TensorRT {module.__version__} is older than 10.3")
    return module, module.Logger(module.Logger.ERROR)


def build_engine(graph: Graph, input_shape: tuple[int, ...]) -> bytes:
    trt, logger = tensorrt()
    builder = trt.Builder(logger)
    # Strongly typed: precision comes from the graph, which is the only way in TensorRT 11.
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    network.name = graph.digest  # which the engine keeps, and so says what it was built from
    parser = trt.OnnxParser(network, logger)
    if not parser.parse_from_file(str(graph.path)):
        errors = "; ".join(str(parser.get_error(index)) for index in range(parser.num_errors))
        raise BackendError(f"TensorRT cannot parse {graph.path}: {errors}")

    config = builder.create_builder_config()
    for batches in PROFILES:
        profile = builder.create_optimization_profile()
        profile.set_shape(network.get_input(0).name, *((each, *input_shape) for each in batches))
        config.add_optimization_profile(profile)
    plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise BackendError(f"TensorRT cannot build an engine from {graph.path}")
    return bytes(plan)


class EngineCache:
    """What has been compiled from one graph, for one GPU and version of TensorRT."""

    def __init__(self, graph: Graph, gpu: str) -> None:
        trt, _ = tensorrt()
        self._graph, self._target = graph, f"TensorRT {trt.__version__} on {gpu}"
        key = short_id(graph.digest, trt.__name__, trt.__version__, gpu, str(PROFILES))
        self._stem = cache_folder() / key

    def engine(self, input_shape: tuple[int, ...], load: Callable[[bytes], Any]) -> Any:
        """A missing, damaged or stale one is built anew."""
        if (plan := self.read("engine")) and (engine := load(plan)) is not None:
            return engine
        plan = build_engine(self._graph, input_shape)
        if (engine := load(plan)) is None:
            raise BackendError(f"{self._target} cannot load its own engine")
        self.write("engine", plan)
        return engine

    def read(self, kind: str) -> bytes | None:
        with suppress(OSError):
            stored = self._stem.with_suffix(f".{kind}").read_bytes()
            digest, content = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
            if hashlib.sha256(content).digest() == digest:
                return content
        return None

    def write(self, kind: str, content: bytes) -> None:
        with suppress(OSError, ArgumentError):  # a read-only home only costs time at each start
            if content != self.read(kind):
                stored = hashlib.sha256(content).digest() + content
                write_atomically(self._stem.with_suffix(f".{kind}"), stored)


def cache_folder() -> Path:
    # Path.expanduser would raise for a service account with no home.
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")) / "edgefq"  # noqa: PTH111
