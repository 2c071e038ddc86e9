"""The levels of a quality network, from how fresh captures fare against one another."""

from itertools import product
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from edgefq import Matcher
from edgefq.runtime import Runtime, shared_runtime

from ...fingers import Fingers
from ...labels.matchers import own_score, template_of
from ...labels.photos import photos
from ...labels.prints import generated_prints, mated_prints, real_prints
from ...labels.probes import CPU, Group, Rng
from ...progress import progress
from ...run import Run

_BAND = 10  # points; a level is judged by the captures that only just reach it
_MOST_FAILING = 0.05  # of those; the trial's pairs are harder than real ones
_REFUSED_FINGERS = 0.001
_DOUBTFUL_ODDS = -3.0  # a logarithm; a network is less sure of real fingers than of generated ones
_LEAST_CORE = 0.4  # of what the median enrollable capture shows

Trial = dict[str, Tensor]  # captures, their mated pairs both ways round, and which of those failed


def quality_thresholds(runtime: Runtime, trial: Trial) -> dict[str, float]:
    """A capture that is just acceptable nearly always matches a good reference, and a reference
    that is just enrollable nearly always matches an acceptable capture."""
    readings = runtime.run("quality", list(trial["planes"].numpy()))
    scores, cores, odds = (
        np.array([each[name] for each in readings]) for name in ("score", "core", "finger_odds")
    )
    scores, failed = scores.round(), trial["failed"].numpy()
    probe, reference = scores[trial["pairs"].numpy()].T
    good = reference >= np.median(scores)
    acceptable = _lowest_level(probe[good], failed[good])
    passed = probe >= acceptable
    enrolment = _lowest_level(reference[passed], failed[passed])
    core = np.median(cores[scores >= min(enrolment, scores.max())])
    return {
        "acceptable": acceptable,
        "enrolment": max(enrolment, acceptable),
        "least_finger_odds": round(
            min(float(np.quantile(odds, _REFUSED_FINGERS)), _DOUBTFUL_ODDS), 2
        ),
        "least_core": round(_LEAST_CORE * float(core), 2),
    }


def _lowest_level(scores: np.ndarray, failed: np.ndarray) -> int:
    for level in range(100):
        band = (scores >= level) & (scores < level + _BAND)
        if band.any() and failed[band].mean() <= _MOST_FAILING:
            return level
    return 100


def mated_trial(run: Run, fingers: Fingers, bundle: Path, count: int) -> Trial:
    """`count` fingers, each captured in two sittings: as prints, as photos, or one of each."""
    runtime, real = shared_runtime(bundle, "cpu", threads=1), mated_prints(run.prints)
    rng, matcher = np.random.default_rng(run.seed_for("trial")), Matcher(runtime)
    planes: list[np.ndarray] = []
    pairs, failed = [], []
    with progress(run, "thresholds", count) as show:
        for number in range(count):
            sides = []
            for group in _two_sittings(rng, runtime, fingers, real):
                found = [probe.ridges for probe in group.probes] if group else []
                sides.append(list(enumerate((template_of(runtime, x) for x in found), len(planes))))
                planes += [each.crop.planes for each in found]
            for (a, first), (b, second) in product(*sides):
                pairs += [(a, b), (b, a)]
                failed += [own_score(matcher.scorer, first, second) < 1] * 2
            show(number + 1, "")
    columns = {"planes": planes, "pairs": pairs, "failed": failed}
    return {name: torch.from_numpy(np.array(values)) for name, values in columns.items()}


def _two_sittings(
    rng: Rng, runtime: Runtime, fingers: Fingers, real: list[tuple[Path, Path]]
) -> list[Group | None]:
    if real and rng.random() < 0.25:
        first, second = real[rng.integers(len(real))]
        return [real_prints(rng, runtime, *pair) for pair in ((first, second), (second, first))]
    finger = fingers.pick(rng, 1, rng.random() < 0.5, CPU)[0]
    master = finger[:, 1:2] * finger[:, 2:]
    return [
        photos(rng, runtime, finger)
        if rng.random() < 0.6
        else generated_prints(rng, runtime, master)
        for _ in range(2)
    ]
