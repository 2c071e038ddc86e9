"""Runs the built-in matchers and quality measures over a data set, beside the user's own."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..assessor import Assessor
from ..fingers.hints import KindHint
from ..matcher import Matcher
from .datasets import LabelledImage
from .nbis import bozorth3
from .quality_trial import NIST_MEASURES, OURS, OWN_MEASURES, Progress, QualityTrial, measure_images
from .trials import PairScores, choose_pairs, score_pairs


@dataclass(frozen=True)
class TrialPlan:
    images: list[LabelledImage]
    probes: int | None = None  # as for `choose_pairs`
    kind: KindHint = "auto"
    fmr: float = 1e-3
    nist: bool = True  # whether to run NFIQ2 and Bozorth3
    bozorth3_non_mated: int = 10_000  # it is slow, and this many put 10 above an FMR of 0.1 %
    given_scores: dict[str, PairScores] = field(default_factory=dict)
    given_qualities: dict[str, np.ndarray] = field(default_factory=dict)


def run_trial(
    plan: TrialPlan, assessor: Assessor, matcher: Matcher, progress: Progress = lambda x, _: x
) -> tuple[QualityTrial, int]:
    """Also how many images edgefq's matcher refused. What the user gave is not computed again."""
    images, measures = plan.images, (NIST_MEASURES if plan.nist else {}) | OWN_MEASURES
    measures = {name: x for name, x in measures.items() if name.lower() not in plan.given_qualities}
    with_bozorth3 = plan.nist and "bozorth3" not in plan.given_scores
    qualities, minutiae, templates = measure_images(
        assessor,
        images,
        measures,
        plan.kind,
        with_minutiae=with_bozorth3,
        matcher=matcher,
        progress=progress,
    )
    pairs = choose_pairs(images, plan.probes)
    scores = score_pairs(templates, matcher.scorer.score, progress(pairs.tolist(), "Comparing"))
    matchers = {OURS: PairScores.of(images, pairs, scores)}
    if with_bozorth3:
        pairs = choose_pairs(images, plan.probes, plan.bozorth3_non_mated)
        scores = score_pairs(minutiae, bozorth3, progress(pairs.tolist(), "Bozorth3"))
        matchers["bozorth3"] = PairScores.of(images, pairs, scores)
    matchers |= _renamed(plan.given_scores)
    qualities |= _renamed(plan.given_qualities)
    return QualityTrial(images, matchers, qualities, plan.fmr), templates.count(None)


def _renamed(given: dict[str, Any]) -> dict[str, Any]:
    taken = (OURS, "random", "perfect")
    return {f"{name} (given)" if name in taken else name: each for name, each in given.items()}
