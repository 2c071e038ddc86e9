"""A fixed input for each network, to catch a backend that computes the wrong thing."""

from pathlib import Path

import numpy as np

from ...errors import BackendError
from .cpu import CpuRunner
from .runner import Runner

Answers = dict[str, list[float]]

_VALUES_KEPT = 24  # of each output
_TOLERANCE = {"fp32": 0.03, "fp16": 0.05, "int8": 0.3}  # a broken backend is out by 1 or more
_LEAST_SIZE, _LEAST_SCALAR_SIZE = 0.1, 15  # outputs near zero are held to a share of these


def reference_answers(fp32_graph: Path) -> Answers:
    answers = _answers(CpuRunner(fp32_graph, threads=1), batch=1)
    return {name: [round(x, 3) for x in values.tolist()] for name, values in answers.items()}


def check_answers(name: str, runner: Runner, expected: Answers, precision: str, batch: int) -> None:
    found = _answers(runner, batch)
    for output, values in expected.items():
        size = np.abs(values).mean() + (_LEAST_SIZE if len(values) > 2 else _LEAST_SCALAR_SIZE)
        same_shape = output in found and found[output].shape == (len(values),)
        # Written so that NaN fails.
        if not (
            same_shape and np.abs(found[output] - values).mean() <= _TOLERANCE[precision] * size
        ):
            raise BackendError(f"the {precision} {name} network computes a wrong {output} here")


def _answers(runner: Runner, batch: int) -> dict[str, np.ndarray]:
    y, x, channel = np.indices(runner.input_shape, np.float32, sparse=True)
    whorl = np.hypot(x - 100, y - 90) + 3 * np.arctan2(y - 150, x - 120) + np.sin(x / 17 + y / 23)
    image = (128 + 60 * np.sin(whorl) + 20 * channel).astype(np.uint8)
    outputs = {
        name: rows[-1].ravel() for name, rows in runner.run(np.stack([image] * batch)).items()
    }
    places = np.random.RandomState(0).random_sample(_VALUES_KEPT)  # a stream that NumPy has frozen
    return {
        name: values if len(values) <= _VALUES_KEPT else values[(places * len(values)).astype(int)]
        for name, values in outputs.items()
    }
