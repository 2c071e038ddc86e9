"""ONNX Runtime on the CPU."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...errors import ModelError
from ...system.forks import no_fork
from ..threads import map_ahead
from .onnx_runtime import onnx_runtime


class CpuRunner:
    def __init__(self, graph: Path | bytes, threads: int) -> None:
        onnxruntime = onnx_runtime()
        options = onnxruntime.SessionOptions()
        # Threads go to images, not to layers: these networks are too small to divide well, and a
        # session with a pool of its own hangs a forked child.
        options.intra_op_num_threads, self._threads = 1, threads
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(
                graph,
                options,
                ["CPUExecutionProvider"],
                # It would quantise the layers that calibration has kept in floating point.
                disabled_optimizers=["WeightBiasQuantization"],
            )
            given = self._session.get_inputs()[0]
        except Exception as error:  # its errors share no narrower base
            name = graph if isinstance(graph, Path) else "a graph"
            raise ModelError(f"ONNX Runtime cannot load {name}: {error}") from error
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.input_shape: tuple[int, ...] = tuple(given.shape[1:])
        self._outputs = [output.name for output in self._session.get_outputs()]

    def run(self, batch: np.ndarray) -> dict[str, np.ndarray]:
        results = self.run_each(list(batch))
        return {name: np.stack([each[name] for each in results]) for name in self._outputs}

    def run_each(self, images: Sequence[np.ndarray]) -> list[dict[str, np.ndarray]]:
        # One image at a time stays in the cache, and keeps memory flat.
        if len(images) == 1:
            return [self._run_one(images[0])]
        return list(map_ahead(self._run_one, images, min(self._threads, len(images))))

    def _run_one(self, image: np.ndarray) -> dict[str, np.ndarray]:
        with no_fork:
            outputs = self._session.run(self._outputs, self._feed(image))
        return {name: outputs[i][0] for i, name in enumerate(self._outputs)}

    def _feed(self, image: np.ndarray) -> dict[str, np.ndarray]:
        return {self._inputs[0]: image[None]}
