"""A calibrated bundle against its own FP32 graphs, on images that calibration has not seen."""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgefq import Assessor
from edgefq.runtime.backends import Precision, cpu_runner
from edgefq.runtime.backends.cpu import CpuRunner
from edgefq.runtime.bundle import Bundle

from .drift import Gauge
from .inputs import InputRecorder

_WORST_SCORE_DRIFT = 5  # times the budget for the mean
_MOST_CHANGED_VERDICTS = 0.05
_PRECISIONS: tuple[Precision, ...] = ("fp32", "int8")


@dataclass(frozen=True, eq=False)
class Parity:
    gauges: dict[str, Gauge]
    drifts: dict[str, np.ndarray]  # by network, for each input
    milliseconds: dict[str, tuple[float, float]]  # by network, FP32 and INT8
    scores: np.ndarray  # of each image, FP32 and INT8; NaN for none
    changed_verdicts: int

    def faults(self) -> list[str]:
        faults = [
            f"the mean {gauge.name} is {self.drifts[name].mean():.3g}, over {gauge.budget:g}"
            for name, gauge in self.gauges.items()
            if not self.drifts[name].mean() <= gauge.budget
        ]
        worst, limit = (
            self.drifts["quality"].max(),
            _WORST_SCORE_DRIFT * self.gauges["quality"].budget,
        )
        if worst > limit:
            faults.append(f"a score drifts by {worst:.1f}, over {limit:g}")
        if self.changed_verdicts > max(_MOST_CHANGED_VERDICTS * len(self.scores), 1):
            faults.append(f"{self.changed_verdicts} of {len(self.scores)} verdicts change")
        return faults


def measure_parity(folder: Path, paths: Iterable[Path], gauges: dict[str, Gauge]) -> Parity:
    recorder = InputRecorder(bundle := Bundle(folder))
    runners = {
        name: [cpu_runner(bundle, name, each, threads=1) for each in _PRECISIONS] for name in gauges
    }
    assessors = [Assessor(folder, backend="cpu", precision=p, threads=1) for p in _PRECISIONS]
    drifts, seconds, scores, changed = defaultdict(list), defaultdict(list), [], 0
    for path in paths:
        inputs = recorder.inputs(path).by_network
        for name in gauges:
            for image in inputs[name]:
                (exact, slow), (found, fast) = (_timed(each, image) for each in runners[name])
                drifts[name].append(gauges[name].measure(exact, found)[0])
                seconds[name].append((slow, fast))
        first, second = (assessor.assess(path) for assessor in assessors)
        scores.append((first.score, second.score))
        changed += first.acceptable != second.acceptable
    medians = {name: 1000 * np.median(values, 0) for name, values in seconds.items()}
    return Parity(
        {name: gauge for name, gauge in gauges.items() if name in drifts},
        {name: np.array(values) for name, values in drifts.items()},
        {name: (slow, fast) for name, (slow, fast) in medians.items()},
        np.array(scores, float),
        changed,
    )


def _timed(runner: CpuRunner, image: np.ndarray) -> tuple[dict[str, np.ndarray], float]:
    batch, start = np.stack([image]), time.perf_counter()
    return runner.run(batch), time.perf_counter() - start
