"""A test set: the matchers' scores, the peers' qualities and the crops, made once and kept."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from edgefq import Assessor, Matcher
from edgefq.evaluation.one_finger import OneFinger
from edgefq.evaluation.peers import peer_view
from edgefq.evaluation.quality_trial import OURS, QualityTrial, measure_images
from edgefq.evaluation.trial_plan import TrialPlan, run_trial
from edgefq.evaluation.trials import PairScores
from edgefq.images import read_frame
from edgefq.runtime.bundle import short_id
from edgefq.runtime.contract import CROP_SHAPE

from ...labels.ranks import local_quality_ratios, quality_labels
from ...labels.samples import Sources, cell_grades, is_probe, sources_id
from ...run import Run
from ...shards import Rows

SHIPPED = "edgefq's model"


@dataclass(frozen=True, eq=False)
class JudgedSet:
    id: str
    trial: QualityTrial  # with the qualities of the peers and of edgefq's model
    planes: Rows  # blank where an image shows no finger
    labels: np.ndarray  # NaN without a finger or a mate


def judged_set(run: Run, sources: Sources, bozorth3_non_mated: int) -> JudgedSet:
    """edgefq's own scores are not kept, so that a new quality model needs no new study."""
    images = sources.images
    plan = TrialPlan(
        images, bozorth3_non_mated=bozorth3_non_mated, given_scores=sources.given_scores
    )
    # The matcher takes any acceptable finger, which would let edgefq's score sway its own judge.
    assessor = Assessor(sources.model, threshold=100)
    given = {k: (x.pairs.tolist(), x.scores.tolist()) for k, x in sources.given_scores.items()}
    key = short_id(sources_id(images, sources.model), repr((bozorth3_non_mated, given)))

    def make() -> dict[str, Any]:
        run.console.print(f"Matching {len(images)} test images")
        trial, _ = run_trial(plan, assessor, Matcher(sources.model))
        return _crops(assessor, plan) | {
            "pairs": {k: torch.from_numpy(x.pairs) for k, x in trial.matchers.items()},
            "scores": {k: torch.from_numpy(x.scores) for k, x in trial.matchers.items()},
            "peers": {k: torch.from_numpy(x) for k, x in trial.qualities.items() if k != OURS},
        }

    kept = run.cached(f"judged-{key}", make)
    matchers = {
        name: PairScores.of(images, pairs.numpy(), kept["scores"][name].numpy())
        for name, pairs in kept["pairs"].items()
    }
    qualities = {name: values.numpy() for name, values in kept["peers"].items()}
    trial = QualityTrial(images, matchers, qualities, plan.fmr)
    shipped = measure_images(assessor, images, {})[0][OURS]
    return JudgedSet(
        key,
        replace(trial, qualities=qualities | {SHIPPED: shipped}),
        Rows([kept], "planes"),
        quality_labels(list(matchers.values()), is_probe(images), kept["ratios"].numpy()),
    )


def _crops(assessor: Assessor, plan: TrialPlan) -> dict[str, Tensor]:
    """Of the very fingers that the trial matched, with their local quality ratios."""
    one_finger, count = OneFinger(assessor, plan.images, plan.kind), len(plan.images)
    planes, ratios = np.zeros((count, *CROP_SHAPE, 2), np.uint8), np.full(count, np.nan)
    for row, image in enumerate(plan.images):
        for finger in one_finger.assess(image, frame := read_frame(image.path)).fingers:
            crop = finger.source
            grades = cell_grades(image, frame, crop, peer_view(frame, crop.kind, crop))
            planes[row] = crop.planes
            ratios[row] = local_quality_ratios(grades[None], crop.cells[None])[0]
    return {"planes": torch.from_numpy(planes), "ratios": torch.from_numpy(ratios)}
