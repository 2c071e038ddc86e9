"""ONNX Runtime and TensorRT behind one runner interface."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal, Protocol, get_args

import numpy as np

from ..bundle import Bundle
from ..errors import BackendError, check_choice
from .cpu import CpuRunner

Backend = Literal["auto", "cpu", "tensorrt"]
Precision = Literal["auto", "fp32", "fp16", "int8"]

_TOLERANCE = 0.05  # of an output's size; FP16 stays far below, and a broken engine far above


class Runner(Protocol):
    def run(self, batch: np.ndarray) -> dict[str, np.ndarray]:
        """Outputs by name, which the caller owns. Safe to call from several threads."""


@dataclass(frozen=True)
class Runtime:
    runners: dict[str, Runner]
    backend: str
    precision: str
    reason: str  # why this backend


def open_runtime(
    bundle: Bundle, networks: tuple[str, ...], backend: Backend, precision: Precision, threads: int
) -> Runtime:
    check_choice("backend", backend, get_args(Backend))
    check_choice("precision", precision, get_args(Precision))
    reason = "it was asked for"
    if backend != "cpu":
        try:
            return _open_tensorrt(bundle, networks, "fp16" if precision == "auto" else precision)
        except BackendError as error:
            if backend == "tensorrt":
                raise
            reason = str(error)
    if precision == "auto":
        calibrated = all("int8" in bundle.network(name).graphs for name in networks)
        precision = "int8" if calibrated else "fp32"
    runners: dict[str, Runner] = {
        name: CpuRunner(bundle.graph(name, precision), threads) for name in networks
    }
    return Runtime(runners, "cpu", precision, reason)


def _open_tensorrt(bundle: Bundle, networks: tuple[str, ...], precision: str) -> Runtime:
    if precision == "int8":
        raise BackendError("the INT8 graphs are for the CPU; TensorRT runs fp16 or fp32")
    if not find_spec("tensorrt") and not find_spec("tensorrt_rtx"):
        raise BackendError("TensorRT is not installed")
    if not find_spec("pycuda"):
        raise BackendError("TensorRT needs PyCUDA, which is not installed")
    from .tensorrt import TensorRtRunner

    runners: dict[str, Runner] = {}
    for name in networks:
        graph, reference = bundle.graph(name, precision), CpuRunner(bundle.graph(name, "fp32"), 1)
        try:
            runners[name] = TensorRtRunner(graph, reference.input_shape)
            _check_answers(name, runners[name], reference)
        except BackendError:
            raise
        except Exception as error:  # drivers and bindings raise types of their own
            raise BackendError(f"TensorRT cannot run here: {error}") from error
    return Runtime(runners, "tensorrt", precision, "its engines agree with the CPU")


def _check_answers(name: str, runner: Runner, reference: CpuRunner) -> None:
    y, x, channel = np.indices(reference.input_shape)
    rings = (128 + 60 * np.sin(np.hypot(x - 100, y - 90) + channel)).astype(np.uint8)[None]
    found = runner.run(rings)
    for output, expected in reference.run(rings).items():
        # Written so that NaN fails.
        if not np.abs(found[output] - expected).mean() <= _TOLERANCE * (
            np.abs(expected).mean() + 0.1
        ):
            raise BackendError(f"TensorRT's {name} engine computes a wrong {output}")
