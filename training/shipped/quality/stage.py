"""Teaches the quality network the matchers' scores, what lowers them, and what a finger is."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from edgefq.runtime.bundle import MANIFEST
from edgefq.runtime.contract import CROP_SHAPE

from ...devices import low_precision
from ...labels.losses import distance, global_loss, regional_loss
from ...labels.points import readable_points
from ...loop import Batch, Budget, fit
from ...optimisers import muon
from ...run import Run
from ...shards import Rows, Shard
from ..networks import RidgeNet
from ..starts import FURTHER_TRAINING_RATE, load_start
from .network import Measure, QualityModel, Reading, log_area
from .targets import Targets, dots, make_targets

_RATE = 3e-3
_PART = {"cpu": 7, "cuda": 56}  # a batch has three parts of fingers, one again, and one of none
_FIRST_VIEW_SHARE = 0.65
_FLIP_SHARES = (0.15, 0.5)  # upside down, and mirrored
_BLANK = (128, 0)  # a crop's planes outside the image
_WEIGHTS = {
    "bozorth3": 3.5,
    "own": 0.4,
    "readable": 0.1,
    "maps": 0.25,
    "ridge_maps": 15.0,
    "area": 12.0,
    "dots": 14.0,
    "minutiae": 5.0,
    "core": 3.0,
    "faults": 10.0,
    "finger": 5.0,
    "kind": 1.0,
    "steadiness": 0.15,
    "turning": 0.6,
}


def train_quality(run: Run, examples: list[Shard], budget: Budget) -> None:
    """The first bundle among the run's starts is a teacher too, whatever its design."""
    torch.manual_seed(run.seed)
    teacher = next((start for start in run.starts if (start / MANIFEST).exists()), None)
    model, batches = QualityModel(), _Batches(run, examples, make_targets(run, examples, teacher))
    further = load_start(run, model, batches(0)["planes"].cpu())
    if not further:
        model.start_from(run.trained("ridges", RidgeNet()))
    model.blend.requires_grad_(False)

    def losses(batch: Batch) -> dict[str, Tensor]:
        with low_precision(run.device):
            found = model.read(torch.cat([batch["planes"], batch["squares"]]))
            lessons = model.lessons(found.features).float()
        count = len(batch["planes"])
        named = _losses(Reading(*(each[:count] for each in found)), lessons, batch)
        upright, sideways = found.score[count:].chunk(2)
        named["turning"] = F.smooth_l1_loss(upright, sideways)
        return {name: weight * named[name] for name, weight in _WEIGHTS.items()}

    rate = _RATE * (FURTHER_TRAINING_RATE if further else 1)
    fit(run, "quality", model, batches, losses, budget, muon(rate))


def _losses(whole: Reading, lessons: Tensor, batch: Batch) -> dict[str, Tensor]:
    count = len(batch["points"])
    found, again = Reading(*(each[:count] for each in whole)), len(whole.score) - count
    is_finger = torch.arange(len(whole.score), device=whole.score.device) < count
    readable, reliability, core = batch["readable"], batch["reliability"], batch["core"]
    measures, true_core = found.measures, found._replace(core=core).readable_core()
    counts, faults = batch["minutiae"], batch["faults"]
    log_counts, sureness = lessons[:count, :3], torch.sigmoid(lessons[:count, 3])
    surprise = F.poisson_nll_loss(log_counts - 2, counts.nan_to_num(), reduction="none")
    misjudged = F.binary_cross_entropy_with_logits(
        found.fault_odds, faults.nan_to_num(), reduction="none"
    )
    points = torch.where(batch["points"].isnan(), measures[:, :2].detach(), batch["points"])
    return {
        "bozorth3": global_loss(measures[:, Measure.BOZORTH3], points[:, 0]),
        "own": global_loss(measures[:, Measure.OWN_MATCHER], points[:, 1]),
        "readable": F.smooth_l1_loss(
            measures[:, Measure.READABLE], readable_points(4 * readable.sum((1, 2))), beta=10
        ),
        "maps": regional_loss(found.clarity, batch["clarity"])
        + 2 * regional_loss(found.readable, readable),
        "ridge_maps": distance(
            torch.stack([sureness, found.reliability]),
            torch.stack([batch["sureness"], reliability]),
        ),
        "area": distance(measures[:, Measure.AREA], log_area(reliability)),
        "dots": distance(found.dots * reliability, dots(batch["planes"][:count]) * reliability),
        # A score is one number an image, from which the encoder learns the generator's quirks.
        # Where Mindtct finds true and false minutiae is hundreds, which hold on real sensors.
        "minutiae": (surprise * ~counts.isnan()).mean(),
        "core": 3 * distance(found.core, core) + distance(found.readable_core(), true_core),
        "faults": (misjudged * ~faults.isnan()).mean(),
        "finger": F.binary_cross_entropy_with_logits(whole.finger_odds, is_finger.float()),
        "kind": F.binary_cross_entropy_with_logits(found.photo_odds, batch["is_photo"].float()),
        "steadiness": F.smooth_l1_loss(measures[:again, :2], measures[-again:, :2]),
    }


class _Batches:
    """Fingers, then the first of them in their other view, then things that are no finger."""

    def __init__(self, run: Run, examples: list[Shard], targets: Targets) -> None:
        self._run, self._targets = run, targets
        self._columns = {name: Rows(examples, name) for name in examples[0]}
        is_finger = ~targets.points[:, 1].isnan().numpy()
        self._fingers, self._others = np.flatnonzero(is_finger), np.flatnonzero(~is_finger)
        is_print = is_finger & ~torch.cat([shard["is_photo"] for shard in examples]).numpy()
        self._prints = np.flatnonzero(is_print if is_print.any() else is_finger)

    def __call__(self, number: int) -> Batch:
        rng = np.random.default_rng(self._run.seed_for("quality", number))
        part = _PART[self._run.device.type]
        fingers = rng.choice(self._fingers, 3 * part)
        fingers = np.r_[fingers, fingers[:part]]
        rows = np.r_[fingers, rng.choice(self._others, part)]
        views = (rng.random(len(rows)) > _FIRST_VIEW_SHARE).astype(int)
        views[3 * part : 4 * part] = 1 - views[:part]
        steps = np.where(rng.random((len(rows), 2)) < _FLIP_SHARES, -1, 1)

        def gathered(name: str, count: int) -> Tensor:
            chosen = zip(rows[:count], views, steps, strict=False)
            arrays = ((self._columns[name].rows[r][v].numpy(), step) for r, v, step in chosen)
            if name == "planes":  # whole pixels flip several times faster than their two planes
                arrays = ((x.view(np.int16)[..., 0], step) for x, step in arrays)
            return torch.from_numpy(
                np.stack([x[..., ::down, ::along] for x, (down, along) in arrays])
            )

        batch = self._targets.maps(gathered("maps", len(fingers))) | {
            "planes": gathered("planes", len(rows))[..., None].view(torch.uint8),
            "squares": _both_ways(self._columns["planes"][rng.choice(self._prints, part)][:, 0]),
            "minutiae": gathered("minutiae", len(fingers)),
            "faults": self._columns["faults"][fingers],
            "is_photo": self._columns["is_photo"][fingers],
            "points": self._targets.points[fingers.tolist()],
        }
        return {name: values.to(self._run.device) for name, values in batch.items()}


def _both_ways(planes: Tensor) -> Tensor:
    """The middle square of each crop, and then each of those on its side."""
    height, width = CROP_SHAPE
    middle = slice((height - width) // 2, (height + width) // 2)
    squares = planes.new_tensor(_BLANK).repeat(2 * len(planes), height, width, 1)
    squares[:, middle] = torch.cat([planes[:, middle], planes[:, middle].rot90(1, (1, 2))])
    return squares
