"""ONNX Runtime and TensorRT behind one runner interface."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal

from ...errors import BackendError, ModelError
from ..bundle import Bundle
from ..contract import INPUT_SHAPES
from .cpu import CpuRunner
from .known_answers import check_answers, reference_answers
from .runner import Runner
from .winograd import WinogradRunner, suits_this_processor

Backend = Literal["auto", "cpu", "tensorrt"]
Precision = Literal["auto", "fp32", "fp16", "int8"]

TENSORRT_INT8 = "int8-tensorrt"  # a bundle's names for its other INT8 graphs
WINOGRAD_INT8 = "int8-winograd"


@dataclass(frozen=True)
class LoadedNetwork:
    runner: Runner
    backend: Backend
    precision: Precision
    reason: str  # why this backend and precision

    @property
    def choice(self) -> tuple[Backend, Precision, str]:
        return self.backend, self.precision, self.reason


def load_network(
    bundle: Bundle, name: str, backend: Backend, precision: Precision, threads: int
) -> LoadedNetwork:
    """The first choice that computes the known answers. One made by name is the only choice."""
    calibrated = "int8" in bundle.network(name).graphs
    best_first: list[tuple[Backend, Precision]] = [("tensorrt", "fp16"), ("tensorrt", "fp32")]
    best_first += [("cpu", "int8"), ("cpu", "fp32")] if calibrated else [("cpu", "fp32")]
    choices = [
        (each, default if precision == "auto" else precision)
        for each, default in best_first
        if backend in ("auto", each)
    ]
    faults: list[str] = []
    for chosen, at in dict.fromkeys(choices):
        try:
            runner = _OPENERS[chosen](bundle, name, at, threads)
            reason = "; ".join(faults) or "it gives the known answers"
            return LoadedNetwork(runner, chosen, at, reason)
        except BackendError as error:
            faults += [str(error)] * (str(error) not in faults)
    raise BackendError("; ".join(faults))


def tensorrt_graph_name(precision: str) -> str:
    return TENSORRT_INT8 if precision == "int8" else precision


def cpu_runner(bundle: Bundle, name: str, precision: str, threads: int) -> CpuRunner:
    """The fastest for this processor. Its answers have not been checked."""
    is_split = precision == "int8" and WINOGRAD_INT8 in bundle.network(name).graphs
    if is_split and suits_this_processor():
        return WinogradRunner(bundle.graph(name, WINOGRAD_INT8).files, threads)
    return CpuRunner(bundle.graph(name, precision).path, threads)


def _open_cpu(bundle: Bundle, name: str, precision: str, threads: int) -> Runner:
    runner = cpu_runner(bundle, name, precision, threads)
    if runner.input_shape != INPUT_SHAPES[name]:
        raise ModelError(f"the {name} network of {bundle.folder} takes another input")
    _check(bundle, name, precision)(runner, 1)
    return runner


def _open_tensorrt(bundle: Bundle, name: str, precision: str, threads: int) -> Runner:
    if not find_spec("tensorrt") and not find_spec("tensorrt_rtx"):
        raise BackendError("TensorRT is not installed")
    if not find_spec("pycuda"):  # before TensorRT is imported, which takes long
        raise BackendError("TensorRT needs PyCUDA, which is not installed")
    if tensorrt_graph_name(precision) not in bundle.network(name).graphs:
        raise BackendError(f"{bundle.folder} has no {precision} graph for TensorRT: calibrate it")
    graph = bundle.graph(name, tensorrt_graph_name(precision))
    try:
        from .tensorrt import TensorRtRunner

        return TensorRtRunner(graph, INPUT_SHAPES[name], _check(bundle, name, precision))
    except BackendError:
        raise
    except Exception as error:  # drivers and bindings raise types of their own
        raise BackendError(f"TensorRT cannot run here: {error}") from error


def _check(bundle: Bundle, name: str, precision: str) -> Callable[[Runner, int], None]:
    expected = bundle.network(name).answers or reference_answers(bundle.graph(name, "fp32").path)
    return lambda runner, batch: check_answers(name, runner, expected, precision, batch)


_OPENERS: dict[str, Callable[[Bundle, str, str, int], Runner]] = {
    "cpu": _open_cpu,
    "tensorrt": _open_tensorrt,
}
