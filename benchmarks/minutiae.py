"""Standard minutiae under Bozorth3, from their written records, and their time beside Mindtct's."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from data import ScoredSet, arguments, print_sets
from matching import rates

import edgefq
from edgefq import _kernels
from edgefq.evaluation.datasets import read_dataset
from edgefq.evaluation.nbis import Nbis, bozorth3
from edgefq.evaluation.trials import finger_numbers, score_pairs
from edgefq.evaluation.verification import cumulative_match
from edgefq.images import read_frame

NBIS = Nbis()


def ours(extractor: edgefq.MinutiaeExtractor, path: Path) -> object:
    """From the raw file with no option set. None for a refusal, which matches nothing."""
    try:
        return NBIS.load(extractor.extract(path).to_bytes("iso-2005"))
    except edgefq.NoFingerError:
        return None


def mindtct(path: Path) -> object:
    return NBIS.extract(read_frame(path).gray())


def report_prints(extractor: edgefq.MinutiaeExtractor, sets: list[ScoredSet]) -> None:
    own, mixed = [], []
    for each in sets:
        found = [ours(extractor, image.path) for image in each.images]
        legacy = [mindtct(image.path) for image in each.images]
        given = each.peers["bozorth3"]
        own.append(replace(given, scores=score_pairs(found, bozorth3, given.pairs)).curve)
        across = score_pairs(found + legacy, bozorth3, given.pairs + np.array([0, len(found)]))
        mixed.append(replace(given, scores=across).curve)
    rates("prints, ours on both sides", own)
    rates("prints, ours against Mindtct's", mixed)
    rates("prints, Mindtct's on both sides", [each.peers["bozorth3"].curve for each in sets])


def report_photos(extractor: edgefq.MinutiaeExtractor, photos: Path) -> None:
    tips, prints = (read_dataset(photos / name) for name in ("fingertips", "fingertips_contact"))
    probes = [ours(extractor, image.path) for image in tips]
    gallery = [mindtct(image.path) for image in prints]
    scores = np.array([[bozorth3(probe, each) for each in gallery] for probe in probes])
    fingers = finger_numbers(tips + prints)
    first = cumulative_match(scores, fingers[: len(tips), None] == fingers[len(tips) :], 1)[0]
    print(f"{len(tips)} photos against Mindtct's of {len(prints)} prints: rank 1 {first:.1%}")


def milliseconds(work: Callable[[np.ndarray], object], grays: list[np.ndarray]) -> float:
    """The mean over the images of the better of two runs, in CPU time."""
    seconds = np.zeros((len(grays), 2))
    for index, run in np.ndindex(seconds.shape):
        start = time.thread_time()
        work(grays[index])
        seconds[index, run] = time.thread_time() - start
    return 1000 * seconds.min(1).mean()


def report_time(extractor: edgefq.MinutiaeExtractor, sets: list[ScoredSet]) -> None:
    grays = [read_frame(image.path).gray() for each in sets for image in each.images[::7]]
    own = milliseconds(lambda gray: extractor.extract(gray).to_bytes(), grays)
    # nbis-py takes only files, so the time to make them is taken off.
    peer = milliseconds(NBIS.extract, grays) - milliseconds(partial(cv2.imencode, ".png"), grays)
    print(
        f"a print, on one thread with {_kernels.instruction_sets()[-1]}: {own:.1f} ms; "
        f"Mindtct {peer:.1f} ms, {peer / own:.1f} times as long"
    )


if __name__ == "__main__":
    data, settings = arguments(__doc__)
    cv2.setNumThreads(1)
    extractor, sets = edgefq.MinutiaeExtractor(**settings, threads=1), print_sets(data)
    report_time(extractor, sets)
    report_photos(extractor, data / "photos")
    report_prints(extractor, sets)
