"""From the labels in shards to what the quality network should say."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from edgefq.runtime import shared_runtime
from edgefq.runtime.contract import CELL
from edgefq.runtime.migrations import scores_of

from ...labels.points import bozorth3_points, own_points
from ...run import Run
from ...shards import Shard

_LEVELS_PER_DEVIATION = 48  # in a crop's first plane
_FAINT_SHARE = 0.02  # of reliability alone, which still ranks captures that show no clear ridge
_ENOUGH_FOR_A_CORE = 0.6  # of the best reliability; good photos have little more


@dataclass(frozen=True)
class Targets:
    points: Tensor  # by Bozorth3 and by edgefq's matcher; NaN where that is not known
    best_reliability: float  # which differs from one ridge network to the next

    def maps(self, labels: Tensor) -> dict[str, Tensor]:
        clarity, sureness, reliability, core = labels.unbind(1)
        reliability = (reliability / self.best_reliability).clamp(max=1)
        readable = torch.lerp(clarity**2 * reliability**4, reliability**2, _FAINT_SHARE)
        core = core * sureness * (reliability / _ENOUGH_FOR_A_CORE).clamp(max=1)
        return {
            "clarity": clarity,
            "readable": F.avg_pool2d(readable, 2),
            "core": F.avg_pool2d(core, 4),
            "sureness": F.avg_pool2d(sureness, 2),
            "reliability": F.avg_pool2d(reliability, 2),
        }


def dots(planes: Tensor) -> Tensor:
    """At stride 16: how far the grey levels are skewed towards a few dark ones."""
    darkness = (128 - planes[..., 0].float()) / _LEVELS_PER_DEVIATION
    return F.avg_pool2d(F.avg_pool2d(darkness**3, CELL).relu(), 2)


def make_targets(run: Run, examples: list[Shard], teacher: Path | None) -> Targets:
    scores, fingers = (torch.cat([x[name] for x in examples]) for name in ("scores", "is_finger"))
    by_bozorth3, by_own = bozorth3_points(scores[fingers, 0]), own_points(scores[fingers, 1])
    if teacher and not by_bozorth3.isnan().all():
        by_bozorth3 = _as_points(by_bozorth3, _teachers_scores(run, examples, teacher))
    points = torch.full_like(scores, torch.nan)
    points[fingers] = torch.stack([by_bozorth3, by_own], 1)
    reliability = examples[0]["maps"][examples[0]["is_finger"], 0, 2]
    return Targets(points, max(float(reliability.quantile(0.99)), 1e-3))


def _as_points(labels: Tensor, taught: Tensor) -> Tensor:
    """The teacher's ranks, with the labels' spread. One comparison is too noisy to learn from."""
    known = ~labels.isnan()
    return torch.tensor(np.interp(taught, np.sort(taught[known]), np.sort(labels[known]))).float()


def _teachers_scores(run: Run, examples: list[Shard], teacher: Path) -> Tensor:
    runtime = shared_runtime(teacher, "cpu", threads=1)

    def scores(shard: Shard) -> Tensor:
        planes = list(shard["planes"][:, 0][shard["is_finger"]].numpy())
        return torch.tensor([float(scores_of(each)) for each in runtime.run("quality", planes)])

    name = f"teacher-{runtime.bundle.network('quality').id}"
    return torch.cat(
        [
            run.cached(f"{name}-{number}-{len(shard['scores'])}", partial(scores, shard))
            for number, shard in enumerate(examples)
        ]
    )
