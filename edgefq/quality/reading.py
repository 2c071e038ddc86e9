"""What the quality network says of each crop, and whether the crop shows a finger at all."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..fingers.crop import Crop
from ..runtime import Runtime
from ..runtime.migrations import scores_of

# How much darker than its valleys a print's darkest parts are. The faintest real ones have 0.11.
_LEAST_DEPTH = 0.065
_SURE_DEPTH = 0.25  # of single pixels, which spares nearly every crop the measuring
_VISIBLE_CLARITY = 0.4


@dataclass(frozen=True)
class Reading:
    is_finger: bool
    score: int
    acceptable: bool  # at the bundle's threshold
    clarity: np.ndarray  # from 0 to 1 in each cell
    has_core: bool  # a readable one
    faults: np.ndarray  # for each `Fault`, the share of the ridges that it costs


def read_quality(runtime: Runtime, crops: Sequence[Crop]) -> list[Reading]:
    planes, inspector = [crop.planes for crop in crops], inspecting_runtime(runtime)
    scorer = runtime if runtime.bundle.has("quality") else inspector
    inspected = inspector.run("quality", planes)
    scored = inspected if scorer is inspector else scorer.run("quality", planes)
    least_score = scorer.bundle.threshold("quality", "acceptable")
    least_odds = inspector.bundle.threshold("quality", "least_finger_odds")
    least_core = inspector.bundle.threshold("quality", "least_core")
    return [
        Reading(
            is_finger=float(found["finger_odds"]) >= least_odds
            and not _is_residue(crop, own["map"]),
            score=(score := round(min(max(float(scores_of(own)), 0), 100))),
            acceptable=score >= least_score,
            clarity=own["map"],
            has_core=float(found["core"]) >= least_core,
            faults=found["faults"],
        )
        for crop, own, found in zip(crops, scored, inspected, strict=True)
    ]


def inspecting_runtime(runtime: Runtime) -> Runtime:
    """The shipped network does the rest for one that gives only a score and a map, as UFQA's."""
    bundle = runtime.bundle
    if bundle.has("quality") and "least_finger_odds" in bundle.network("quality").thresholds:
        return runtime
    return runtime.shipped


def _is_residue(crop: Crop, clarity: np.ndarray) -> bool:
    """The grease of the last finger. The network cannot tell, since photos have ridges as faint.

    The finder may take it for a photo, but a lit finger is never as flat unless it is overexposed.
    """
    darkest, lightest, *_ = cv2.minMaxLoc(crop.gray[::4, ::4], crop.mask[::4, ::4])
    if darkest < (1 - _SURE_DEPTH) * lightest:
        return False
    if crop.kind == "photo" and clarity.max() < _VISIBLE_CLARITY:
        return False
    levels = cv2.blur(crop.gray, (3, 3))[crop.mask.view(bool)]
    darkest, lightest = np.percentile(levels, [2, 98]) if levels.size else (0, 0)
    return bool(darkest >= (1 - _LEAST_DEPTH) * lightest)
