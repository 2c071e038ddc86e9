"""Whether real prints still match their mates once they are rescaled, put on a page or in a slap.

The arrangements are synthetic. Each image goes in with no option set, but where its row names one.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
from data import arguments

import edgefq
from edgefq.evaluation.datasets import read_dataset
from edgefq.fingers.hints import Hints
from edgefq.fingers.pipeline import find_fingers
from edgefq.images import ImageLike, read_frame
from edgefq_training.synth import arrangements as laid

PAIRS_A_FINGER = 2
CREAM, BLUE_INK = (190, 225, 240), (130, 50, 40)  # as BGR


@dataclass(frozen=True)
class Pair:
    gray: np.ndarray
    outline: np.ndarray
    mate: edgefq.Template


def on_form(gray: np.ndarray, shape: tuple[int, int] = (5500, 4250)) -> np.ndarray:
    return laid.on_form(gray, np.random.default_rng(int(gray.sum())), shape)[0]


def tinted_form(gray: np.ndarray) -> bytes:
    return laid.as_jpeg(laid.inked(laid.at_dpi(on_form(gray, (2400, 2000)), 300), BLUE_INK, CREAM))


SINGLES: dict[str, tuple[Callable[[np.ndarray], ImageLike], float | None]] = {
    "As they are": (lambda gray: gray, None),
    "170 dpi": (lambda gray: laid.at_dpi(gray, 170), None),
    "363 dpi, as JPEG": (lambda gray: laid.as_jpeg(laid.at_dpi(gray, 363)), None),
    "A child's size, with dpi=500": (lambda gray: laid.at_dpi(gray, 270), 500),
    "1200 dpi": (lambda gray: laid.at_dpi(gray, 1200), None),
    "2000 dpi": (lambda gray: laid.at_dpi(gray, 2000), None),
    "Between black bars": (laid.between_bars, None),
    "On a full page of text": (on_form, None),
    "On a cream form in blue ink, as a 300 dpi JPEG": (tinted_form, None),
}
SLAPS = {  # fingers, and how they lie
    "Four fingers": (4, {}),
    "A left hand with lower joints, tilted 35°": (
        4,
        {"degrees": -35, "left_hand": True, "joints": True},
    ),
    "Four that touch": (4, {"gap": -5, "degrees": 10}),
    "Three that touch, with lower joints": (3, {"gap": 0, "degrees": -8, "joints": True}),
    "Two pressed together": (2, {"gap": -15}),
    "Four, upside down": (4, {"degrees": 175, "joints": True}),
}


def mated_pairs(matcher: edgefq.Matcher, folder: Path) -> Iterator[Pair]:
    """Neighbours are of different fingers. A pair needs an outline, and a mate with a template."""
    images = [each for each in read_dataset(folder) if each.split in (None, "test")]
    fingers = [list(group) for _, group in groupby(images, lambda image: image.finger)]
    for first in range(0, 2 * PAIRS_A_FINGER, 2):
        for probe, mate in (x[first : first + 2] for x in fingers if len(x) > first + 1):
            frame = read_frame(probe.path)
            crops, mates = find_fingers(matcher.runtime, frame).crops, templates(matcher, mate.path)
            if crops and mates:
                yield Pair(frame.gray(), crops[0].polygon, mates[0])


def templates(
    matcher: edgefq.Matcher, image: ImageLike, dpi: float | None = None
) -> list[edgefq.Template]:
    try:
        return matcher.templates(image, dpi=dpi)
    except edgefq.NoFingerError:
        return []


def slap_matches(matcher: edgefq.Matcher, hand: list[Pair], lie: dict) -> np.ndarray:
    """Whether each template that the slap gives matches each of its fingers' mates."""
    platen, _ = laid.slap([laid.pad_of(pair.gray, pair.outline) for pair in hand], **lie)
    found = templates(matcher, platen)
    matches = [[matcher.compare(one, pair.mate).is_match for pair in hand] for one in found]
    return np.array(matches, bool).reshape(-1, len(hand))


def cropping_time(matcher: edgefq.Matcher, gray: np.ndarray) -> float:
    frame, times = read_frame(gray), []
    for _ in range(5):
        start = time.thread_time()
        find_fingers(matcher.runtime, frame, Hints(kind="contact"))
        times.append(time.thread_time() - start)
    return min(times)


if __name__ == "__main__":
    data, settings = arguments(__doc__)
    cv2.setNumThreads(1)
    matcher = edgefq.Matcher(backend="cpu", threads=1, **settings)
    folders = [*sorted((data / "prints").iterdir()), data / "minex3"]
    pairs = [pair for folder in folders for pair in mated_pairs(matcher, folder)]
    mean_time = np.mean([cropping_time(matcher, pair.gray) for pair in pairs])
    print(f"{len(pairs)} pairs; a plain print is cropped in {1000 * mean_time:.2f} ms")

    for name, (arrange, dpi) in SINGLES.items():
        found = [templates(matcher, arrange(pair.gray), dpi) for pair in pairs]
        matched = [
            len(given) == 1 and matcher.compare(given[0], pair.mate).is_match
            for given, pair in zip(found, pairs, strict=True)
        ]
        print(f"{name}: {np.mean(matched):.1%} match")

    for name, (count, lie) in SLAPS.items():
        starts = range(0, len(pairs) - count + 1, count)
        tables = [slap_matches(matcher, pairs[start : start + count], lie) for start in starts]
        matched = [(table & (table.sum(1, keepdims=True) == 1)).any(0) for table in tables]
        merged = sum((table.sum(1) > 1).any() for table in tables)
        disordered = sum((np.diff(table.nonzero()[1]) < 0).any() for table in tables)
        extra = sum(len(table) > count for table in tables)
        print(
            f"{name}: {np.mean(matched):.1%} match; of {len(tables)} slaps, {merged} merge two, "
            f"{disordered} are out of order and {extra} give a finger too many"
        )
