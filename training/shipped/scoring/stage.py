"""Everything in a bundle that follows from the ridge network's weights."""

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement

import numpy as np

from edgefq import Matcher
from edgefq.evaluation.datasets import LabelledImage
from edgefq.fingers.hints import Hints
from edgefq.fingers.pipeline import find_fingers
from edgefq.images import read_frame
from edgefq.matching.calibration import ScoreCalibration
from edgefq.matching.ridges import Ridges, read_ridges

from .conditions import Original, window
from .levels import fit_level, fit_steps, levels_of
from .pairs import Samples, comparisons

# The first four follow from the losses and the turns in training. The rest let it take every print.
OPEN_LEVELS = {
    "least_reliability": 0.15,
    "tolerated_turn": 25,
    "amplitude_fade_from": 0.22,
    "amplitude_fade_to": 0.48,
    "least_evidence": 1.0,
    "least_variety": 0.0,
}

_ALIKE_PAIRS, _MIXED_PAIRS = 40_000, 12_000  # of each kind
_FEWEST_IMPOSTORS = 200
_UNREACHABLE = [0.0, 1e6]
# Prints from other sensors, which took no part in training, match falsely up to this much more.
_FMR_MARGIN = 4
_SMALLEST_SENSOR = 160  # pixels at 500 dpi
_LEVEL_PRINTS = 200
# Enhanced ridges fade in between these quantiles of the reliability of real prints' cells.
_FADES = {"print": (0, 0.1), "photo": (0.1, 0.5)}


def ridge_levels(matcher: Matcher, images: Sequence[LabelledImage]) -> dict[str, float]:
    """The least that a usable finger shows, and where the enhancer fades out what is unsure."""
    rng, grays = np.random.default_rng(0), [Original(x).gray for x in images[:_LEVEL_PRINTS]]

    def read(pictures: list[np.ndarray]) -> list[Ridges]:
        found = (
            find_fingers(matcher.runtime, read_frame(x), Hints(kind="contact")) for x in pictures
        )
        return [x for each in found for x in read_ridges(matcher.runtime, each.crops) if x.evidence]

    whole = read(grays)
    small = read([window(gray, rng, _SMALLEST_SENSOR, _SMALLEST_SENSOR) for gray in grays])
    chances = np.concatenate([[0.5], *(x.reliability[x.reliability > 0] for x in whole)])
    levels = {
        "least_evidence": np.quantile([x.evidence for x in small] or [1], 0.02),
        "least_variety": 0.75 * np.quantile([x.variety for x in whole + small] or [0], 0.02),
    }
    for kind, shares in _FADES.items():
        low, high = np.quantile(chances, shares)
        levels |= {f"{kind}_fade_from": low, f"{kind}_fade_to": max(high, low + 0.05)}
    levels["print_fade_from"] /= 2  # ridges too unsure for a template still help other matchers
    return {name: round(float(level), 3) for name, level in levels.items()}


def fit_calibration(
    samples: Samples,
    project: Callable[[Samples, np.random.Generator], np.ndarray],
    seed: int,
) -> tuple[ScoreCalibration, int]:
    """Also the number of impostor pairs that it rests on."""
    rng = np.random.default_rng(seed)
    projection = project(samples, rng)
    kinds = combinations_with_replacement(sorted(set(samples.conditions.tolist())), 2)
    pairs = [
        samples.pairs((a, b), False, _ALIKE_PAIRS if a == b else _MIXED_PAIRS, rng)
        for a, b in kinds
    ]
    similarity, contexts = comparisons(
        samples.cells(projection), np.concatenate([np.zeros((0, 2), int), *pairs])
    )
    if len(similarity) < _FEWEST_IMPOSTORS:
        zeros = [0.0] * contexts.shape[1]
        return ScoreCalibration(projection, zeros * len(zeros), 1.0, zeros, zeros, _UNREACHABLE), 0
    form = fit_level(similarity, contexts).round(6)
    levels = levels_of(form, contexts)
    least = max(round(float(np.quantile(levels, 0.01)), 4), 1e-3)
    steps = np.round(fit_steps(similarity / levels.clip(least, 1), _FMR_MARGIN), 4).tolist()
    lowest, highest = np.quantile(contexts, [0, 1], axis=0).round(3).tolist()
    numbers = (form.ravel().tolist(), least, lowest, highest, steps)
    return ScoreCalibration(projection, *numbers), len(similarity)
