"""How long each stage of an assessment takes, and how many images and crops go through a second."""

import json
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from .. import _kernels
from ..assessor import Assessor
from ..fingers.crop import Crop
from ..fingers.pipeline import find_fingers
from ..images import read_frame
from ..images.frame import Frame
from ..quality.measures import measure
from ..runtime import Runtime, shared_runtime
from ..runtime.contract import INPUT_SHAPES

END_TO_END = "array to result"
_INSTRUCTION_SETS = {"avx512": "AVX-512 VNNI", "dotprod": "NEON with dot products"}
_CROPS_TIMED = 256  # for each batch size, at least
# A child's peak starts from its parent's, so a small Python process stands between the two.
_MEASURE_CHILD = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
if subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode not in (0, 1):
    sys.exit("the command failed")
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(json.dumps([time.perf_counter() - start, peak * (1 if sys.platform == "darwin" else 1024)]))
"""


@dataclass(frozen=True)
class Latency:
    """In milliseconds."""

    name: str
    p50: float
    p95: float
    p99: float
    per_second: float

    @staticmethod
    def of(name: str, times: list[float], items: int = 1) -> "Latency":
        p50, p95, p99 = np.percentile(times, [50, 95, 99]).tolist()
        return Latency(name, p50, p95, p99, 1000 * items * len(times) / sum(times))


@dataclass(frozen=True)
class Profile:
    backend: str
    precision: str
    stages: list[Latency]  # on one thread
    batches: list[Latency]  # of the quality network alone, from host to host
    threads: int
    files_per_second: float  # through `assess_many`, on that many threads
    cold_start_seconds: float
    peak_megabytes: float


def profile(assessor: Assessor, paths: list[Path], repeats: int, batches: list[int]) -> Profile:
    single = Assessor(on_one_thread(assessor))
    with opencv_on_one_thread():
        stages = _stages(single, paths, repeats)
        by_batch = [_batch(single, size) for size in batches]
        many = paths * -(-4 * repeats // len(paths))
        seconds = milliseconds(lambda: sum(1 for _ in assessor.assess_many(many)), 1)[0] / 1000
    return Profile(
        assessor.backend,
        assessor.precision,
        stages,
        by_batch,
        assessor.threads,
        len(many) / seconds,
        *_cold_start(assessor, paths[0]),
    )


def instruction_set() -> str:
    """The best that this processor has, of those that the kernels are built for."""
    best = _kernels.instruction_sets()[-1]
    return _INSTRUCTION_SETS.get(best, best.upper())


def on_one_thread(assessor: Assessor) -> Runtime:
    return shared_runtime(assessor.runtime.bundle, assessor.backend, assessor.precision, threads=1)


def milliseconds(call: Callable[[], object], repeats: int) -> list[float]:
    def once() -> float:
        start = time.perf_counter()
        call()
        return 1000 * (time.perf_counter() - start)

    return [once() for _ in range(repeats)]


@contextmanager
def opencv_on_one_thread() -> Iterator[None]:
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(threads)


def _stages(assessor: Assessor, paths: list[Path], repeats: int) -> list[Latency]:
    times: dict[str, list[float]] = defaultdict(list)
    runtime = assessor.runtime
    for path in paths:
        frame = read_frame(path)
        pixels = frame.gray() if frame.layout == "gray" else frame.rgb()
        frame = read_frame(pixels, "rgb")
        crops = find_fingers(runtime, frame).crops
        stages: dict[str, Callable[[], object]] = {
            "decode": partial(read_frame, path),
            "find and crop": partial(find_fingers, runtime, frame),
            "measure": partial(_measure_all, frame, crops),
            "network": partial(runtime.run, "quality", [crop.planes for crop in crops]),
            END_TO_END: partial(assessor.assess, pixels, color="rgb"),
            "file to result": partial(assessor.assess, path),
        }
        for name, call in stages.items():
            times[name] += milliseconds(call, repeats + 1)[1:]
    return [Latency.of(name, each) for name, each in times.items()]


def _measure_all(frame: Frame, crops: Sequence[Crop]) -> object:
    return [measure(frame, crop) for crop in crops]


def _batch(assessor: Assessor, size: int) -> Latency:
    crops = np.random.default_rng(0).integers(
        256, size=(size, *INPUT_SHAPES["quality"]), dtype="u1"
    )
    times = milliseconds(
        partial(assessor.runtime.network("quality").runner.run, crops),
        1 + max(_CROPS_TIMED // size, 2),
    )
    return Latency.of(f"network, batch of {size}", times[1:], size)


def _cold_start(assessor: Assessor, image: Path) -> tuple[float, float]:
    """Seconds and peak megabytes of `edgefq assess` on one image; the median of three runs."""
    command = ["assess", "--backend", assessor.backend, "--precision", assessor.precision]
    command += ["--model", str(assessor.runtime.bundle.folder), "--", str(image)]
    seconds, peak = np.median([command_cost(command) for _ in range(3)], 0)
    return float(seconds), float(peak)


def command_cost(arguments: list[str]) -> tuple[float, float]:
    """Seconds and peak megabytes of one run of `edgefq`."""
    command = [sys.executable, "-c", _MEASURE_CHILD, sys.executable, "-m", "edgefq", *arguments]
    seconds, peak = json.loads(subprocess.check_output(command))
    return seconds, peak / 1e6
