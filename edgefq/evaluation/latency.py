"""Timing each job beside its peer, on one thread and the same images."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .. import Assessor, Enhancer, Matcher, NoFingerError, block_map
from ..crop import PRINT_ZOOM
from ..frame import read_frame
from .nbis import Nbis, bozorth3

Call = Callable[[], object]
PeerTimer = Callable[[], float]

_PEER_REPEATS = 3
# A child's peak starts from its parent's, so a small Python process stands between the two.
_MEASURE_CHILD = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(json.dumps([time.perf_counter() - start, peak * (1 if sys.platform == "darwin" else 1024)]))
"""


@dataclass(frozen=True)
class Timing:
    job: str
    images: int
    milliseconds: float  # the mean over images of each one's median
    peer: str
    peer_milliseconds: float | None  # None without nbis-py


def time_jobs(paths: list[Path], repeats: int, **settings: Any) -> list[Timing]:
    """`settings` go to the constructors. OpenCV is held to one thread meanwhile."""
    tools = (
        Assessor(**settings, threads=1),
        Matcher(**settings, threads=1),
        Enhancer(**settings, threads=1),
    )
    has_peers, threads = find_spec("nbis") is not None, cv2.getNumThreads()
    times: dict[tuple[str, str], list[tuple[float, float]]] = {}
    cv2.setNumThreads(1)
    try:
        for job, call, peer, time_peer in _jobs(paths, *tools):
            both = (_milliseconds(call, repeats), time_peer() if has_peers else 0)
            times.setdefault((job, peer), []).append(both)
    finally:
        cv2.setNumThreads(threads)
    means = {key: np.mean(rows, 0).tolist() for key, rows in times.items()}
    return [
        Timing(job, len(times[job, peer]), ours, peer, theirs if has_peers else None)
        for (job, peer), (ours, theirs) in means.items()
    ]


def cold_start(image: Path, options: list[str]) -> tuple[float, float]:
    """Seconds and peak megabytes of `edgefq assess` on one image; the median of three runs."""
    command = [sys.executable, "-c", _MEASURE_CHILD, sys.executable, "-m", "edgefq", "assess"]
    runs = [
        json.loads(subprocess.check_output([*command, *options, "--", image])) for _ in range(3)
    ]
    seconds, peak = np.median(runs, 0).tolist()
    return seconds, peak / 1e6


def _jobs(
    paths: list[Path], assessor: Assessor, matcher: Matcher, enhancer: Enhancer
) -> Iterator[tuple[str, Call, str, PeerTimer]]:
    previous = None
    for path in paths:
        frame = read_frame(path)
        result = assessor.assess(frame.pixels, color="rgb")
        if not result.fingers:
            continue
        if result.kind == "photo":
            rgb = frame.to_rgb(frame.pixels)
            chain = partial(_mask_then_nfiq2, rgb, [finger.crop for finger in result.fingers])
            yield (
                "assess a photo",
                partial(assessor.assess, rgb, color="rgb"),
                "OpenCV mask, NFIQ2",
                chain,
            )
            continue

        gray = frame.to_gray(frame.pixels)
        nfiq2, mindtct = partial(_nfiq2, gray), partial(_mindtct, gray)
        yield "assess a print", partial(assessor.assess, gray), "NFIQ2", nfiq2
        yield "block map", partial(block_map, gray), "Mindtct", mindtct
        try:
            template = matcher.template(gray)
        except NoFingerError:
            continue
        yield "template", partial(matcher.template, gray), "Mindtct", mindtct
        yield "enhance", partial(enhancer.enhance, gray), "NFIQ2", nfiq2
        if previous:
            compare = partial(matcher.compare, template, previous[0])
            yield "compare", compare, "Bozorth3", partial(_bozorth3, gray, previous[1])
        previous = (template, gray)


def _milliseconds(call: Call, repeats: int = _PEER_REPEATS) -> float:
    def once() -> float:
        start = time.perf_counter()
        call()
        return 1000 * (time.perf_counter() - start)

    return statistics.median(once() for _ in range(repeats))


def _mindtct(gray: np.ndarray) -> float:
    return _milliseconds(partial(Nbis().extract, gray))


def _nfiq2(gray: np.ndarray) -> float:
    """nbis-py always runs Mindtct first, so that time is taken off."""
    return _milliseconds(partial(Nbis(nfiq2=True).extract, gray)) - _mindtct(gray)


def _bozorth3(first: np.ndarray, second: np.ndarray) -> float:
    return _milliseconds(partial(bozorth3, Nbis().extract(first), Nbis().extract(second)))


def _mask_then_nfiq2(rgb: np.ndarray, crops: list[np.ndarray]) -> float:
    """NFIQ2 refuses raw photos, so it is given edgefq's crops, prepared free of charge."""

    def mask() -> object:
        skin = cv2.inRange(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb), (0, 133, 77), (255, 173, 127))
        for operation in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE):
            skin = cv2.morphologyEx(
                skin, operation, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
            )
        return cv2.connectedComponentsWithStats(skin)

    prints = [
        cv2.resize(255 - cv2.createCLAHE(8).apply(crop), None, None, PRINT_ZOOM, PRINT_ZOOM)
        for crop in crops
    ]
    return _milliseconds(mask) + sum(map(_nfiq2, prints))
