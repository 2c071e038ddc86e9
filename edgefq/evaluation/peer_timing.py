"""Timing each job beside its peer, on one thread and the same images."""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np

from .. import Assessment, Assessor, Enhancer, Matcher, NoFingerError, _kernels, block_map
from ..fingers.crop import PRINT_ZOOM
from ..images import read_frame
from .latency import milliseconds, on_one_thread, opencv_on_one_thread
from .nbis import Nbis, bozorth3, nfiq2

Call = Callable[[], object]
Job = tuple[str, Call, str, Callable[[], float]]  # its name and call; its peer, and how to time it

_PEER_REPEATS = 3
_MASK_SIZE = (480, 270)


@dataclass(frozen=True)
class Timing:
    job: str
    images: int
    milliseconds: float  # the mean over images of each one's median
    peer: str
    peer_milliseconds: float | None  # None without nbis-py


def time_jobs(assessor: Assessor, paths: list[Path], repeats: int) -> list[Timing]:
    runtime, has_nbis = on_one_thread(assessor), find_spec("nbis") is not None
    tools = (Assessor(runtime), Matcher(runtime), Enhancer(runtime))
    times: dict[tuple[str, str], list[tuple[float, float]]] = {}
    with opencv_on_one_thread():
        for job, call, peer, time_peer in _jobs(paths, *tools):
            theirs = time_peer() if has_nbis or peer.startswith("OpenCV's") else np.nan
            times.setdefault((job, peer), []).append((_milliseconds(call, repeats), theirs))
    means = {key: np.mean(rows, 0).tolist() for key, rows in times.items()}
    return [
        Timing(job, len(times[job, peer]), ours, peer, None if np.isnan(theirs) else theirs)
        for (job, peer), (ours, theirs) in means.items()
    ]


def _jobs(
    paths: list[Path], assessor: Assessor, matcher: Matcher, enhancer: Enhancer
) -> Iterator[Job]:
    previous = None
    for path in paths:
        frame = read_frame(path)
        result = assessor.assess(frame)
        if not result.fingers:
            continue
        if result.kind == "photo":
            yield from _photo_jobs(assessor, path, frame.rgb(), result)
            continue
        gray = frame.gray()
        quality, mindtct = partial(_nfiq2, gray), partial(_mindtct, gray)
        yield "assess a print", partial(assessor.assess, gray), "NFIQ2", quality
        yield "block map", partial(block_map, gray), "Mindtct", mindtct
        try:
            template = matcher.template(gray)
        except NoFingerError:
            continue
        yield "template", partial(matcher.template, gray), "Mindtct", mindtct
        yield "enhance", partial(enhancer.enhance, gray), "NFIQ2", quality
        if previous:
            compare = partial(matcher.compare, template, previous[0])
            yield "compare", compare, "Bozorth3", partial(_bozorth3, gray, previous[1])
        previous = (template, gray)


def _photo_jobs(
    assessor: Assessor, path: Path, rgb: np.ndarray, result: Assessment
) -> Iterator[Job]:
    chain = partial(_mask_then_nfiq2, rgb, [finger.crop for finger in result.fingers])
    yield "assess a photo", partial(assessor.assess, rgb, color="rgb"), "OpenCV mask, NFIQ2", chain

    small = cv2.resize(rgb, _MASK_SIZE)
    prior = np.full(_MASK_SIZE[::-1], -3, np.float32)
    outline = result.fingers[0].polygon * _MASK_SIZE / rgb.shape[1::-1]
    cv2.fillConvexPoly(prior, outline.astype(np.int32), 3)
    mask = partial(_milliseconds, partial(_opencv_mask, small), 25)
    yield "colour mask", lambda: _kernels.skin_log_odds(small, prior) > 0, "OpenCV's mask", mask

    if cv2.haveImageReader(str(path)):
        decode = partial(_milliseconds, partial(cv2.imread, str(path)))
        yield "assess a photo's file", partial(assessor.assess, path), "OpenCV's decoding", decode


def _milliseconds(call: Call, repeats: int = _PEER_REPEATS) -> float:
    return statistics.median(milliseconds(call, repeats))


def _mindtct(gray: np.ndarray) -> float:
    return _milliseconds(partial(Nbis().extract, gray))


def _nfiq2(gray: np.ndarray) -> float:
    """nbis-py always runs Mindtct first, so that time is taken off."""
    return _milliseconds(partial(nfiq2, gray)) - _mindtct(gray)


def _bozorth3(first: np.ndarray, second: np.ndarray) -> float:
    return _milliseconds(partial(bozorth3, Nbis().extract(first), Nbis().extract(second)))


def _opencv_mask(rgb: np.ndarray) -> object:
    skin = cv2.inRange(cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb), (0, 133, 77), (255, 173, 127))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
    for operation in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE):
        skin = cv2.morphologyEx(skin, operation, disc)
    return cv2.connectedComponentsWithStats(skin)


def _mask_then_nfiq2(rgb: np.ndarray, crops: list[np.ndarray]) -> float:
    """NFIQ2 refuses raw photos, so it is given edgefq's crops, prepared free of charge."""
    prints = [
        cv2.resize(255 - cv2.createCLAHE(8).apply(crop), None, None, PRINT_ZOOM, PRINT_ZOOM)
        for crop in crops
    ]
    return _milliseconds(partial(_opencv_mask, rgb)) + sum(map(_nfiq2, prints))
