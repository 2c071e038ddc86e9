"""ONNX Runtime on the CPU."""

import numpy as np
import onnxruntime

from ..bundle import Graph
from ..errors import ModelError


class CpuRunner:
    def __init__(self, graph: Graph, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # Idle workers would otherwise spin between frames, on cores that the camera needs.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._session = onnxruntime.InferenceSession(
                graph.path, options, ["CPUExecutionProvider"]
            )
        except Exception as error:  # its errors share no narrower base
            raise ModelError(f"ONNX Runtime cannot load {graph.path}: {error}") from error
        (given,) = self._session.get_inputs()
        self._input = given.name
        self.input_shape: tuple[int, ...] = tuple(given.shape[1:])
        self._outputs = [output.name for output in self._session.get_outputs()]

    def run(self, batch: np.ndarray) -> dict[str, np.ndarray]:
        # One image at a time stays in the cache, and keeps memory flat.
        results = [self._session.run(None, {self._input: image[None]}) for image in batch]
        return {
            name: np.concatenate(parts)
            for name, parts in zip(self._outputs, zip(*results, strict=True), strict=True)
        }
