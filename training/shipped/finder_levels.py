"""The levels at which the SDK reads a finder's outputs. docs/formats.md describes them."""

from dataclasses import dataclass

import numpy as np

from edgefq import _kernels
from edgefq.fingers.crop import Tip
from edgefq.fingers.finder import TRACING_LEVELS
from edgefq.fingers.thumbnail import thumbnail_scale
from edgefq.images.frame import Frame
from edgefq.runtime import Outputs, Runtime

from ..loop import Batch

# These follow from how the truth is drawn, and hold for any finder that has learnt it.
_FIXED = {"least_spine_area": 0.2, "crease_margin": 1, "hint_odds": -1.5, "small_finger": 16}
_CONFIDENCES = np.arange(0.6, 0.95, 0.02).round(2).tolist()
_FALSE_SHARE = 0.01  # of the scenes that may get a false tip, and of empty ones taken for a print
_LOWEST_CONTACT_ODDS = -4.0


@dataclass(frozen=True)
class _Seen:
    frame: Frame
    outputs: Outputs
    true_tips: np.ndarray  # their coverage, at half the frame's size

    def has_false_tip(self, levels: dict[str, float]) -> bool:
        ordered = tuple(levels[name] for name in TRACING_LEVELS)
        scale = thumbnail_scale(self.frame.size)
        maps = (self.outputs["regions"], self.outputs["poses"], scale, ordered)
        centres = (Tip(*fields).centre for fields in _kernels.trace_tips(self.frame, maps))
        return any(self.true_tips[int(y / 2), int(x / 2)] == 0 for x, y in centres)


def finder_levels(runtime: Runtime, examples: Batch) -> dict[str, float]:
    """The most lenient levels at which mistakes are rare, on examples that were not trained on.

    Real fingers get less confidence than generated ones, so anything stricter would lose them.
    """
    photos = examples["contact"] == 0
    thumbnails, regions = (examples[name][photos].numpy() for name in ("thumbnails", "regions"))
    scenes = [
        _Seen(_picture(thumbnail), runtime.run("finder", [thumbnail])[0], truth[1])
        for thumbnail, truth in zip(thumbnails, regions, strict=True)
    ]
    for confidence in _CONFIDENCES:
        levels = _FIXED | {"least_confidence": confidence}
        if sum(scene.has_false_tip(levels) for scene in scenes) <= _FALSE_SHARE * len(scenes):
            break
    odds = [float(scene.outputs["contact"]) for scene in scenes if not scene.true_tips.any()]
    unsure = np.quantile([_LOWEST_CONTACT_ODDS, *odds], 1 - _FALSE_SHARE)
    return levels | {"unsure_contact_odds": float(unsure.clip(_LOWEST_CONTACT_ODDS, 0).round(2))}


def _picture(thumbnail: np.ndarray) -> Frame:
    height, width = np.count_nonzero(thumbnail[:, 0, 3]), np.count_nonzero(thumbnail[0, :, 3])
    return Frame.of(thumbnail[:height, :width, :3].copy(), "rgb")
