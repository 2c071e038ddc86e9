"""Impressions of known fingers, with what the head should say of each of their cells."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from edgefq.evaluation.nbis import Nbis
from edgefq.runtime.contract import MINUTIA_CELL

from ...fingers import Fingers
from ...loop import Batch
from ...run import Run
from ...shards import cached_shards
from ...synth.draw import Draw, sample
from ...synth.masters import MASTER_SHAPE
from ...synth.minutiae import doubled_flow
from ..impressions import captured, ridge_planes
from ..networks import RidgeNet
from .labels import KnownFinger, generated_finger, real_finger

_SHAPE = (192, 192)  # less than a crop, much of which is background
_OFF_CENTRE = 22  # pixels
_TURNED_SHARE = 0.15
_CLAIMED = (2.9, 5.0)  # pixels from a minutia, within which a cell claims it fully and at all
_GENERATED, _REAL = 3, 5  # fingers in each draw; all are generated if there are no real prints
_KINDS = (0, 1, 2, 2, 1)  # a photo to four prints
_EXAMPLES_A_FINGER, _EXAMPLES_A_SHARD = 8, 400


def minutiae_examples(run: Run, fingers: Fingers, count: int) -> Batch:
    """About `count` of them."""
    names = [f"minutiae-examples-{start}" for start in range(0, count, _EXAMPLES_A_SHARD)]
    shards = cached_shards(run, "minutiae examples", names, _ShardMaker(run, fingers, count))
    return {name: torch.cat([shard[name] for shard in shards]) for name in shards[0]}


@dataclass(frozen=True)
class _ShardMaker:
    run: Run
    fingers: Fingers
    count: int

    def __call__(self, number: int) -> dict[str, np.ndarray]:
        rng = np.random.default_rng(self.run.seed_for("minutiae examples", number))
        wanted = min(self.count - number * _EXAMPLES_A_SHARD, _EXAMPLES_A_SHARD)
        draws = -(-wanted // (_GENERATED + _REAL))
        net, nbis, prints = self.run.trained("ridges", RidgeNet()), Nbis(), self.run.prints

        def finger(is_real: bool) -> KnownFinger:
            if is_real and prints:
                return real_finger(prints[rng.integers(len(prints))], net, nbis)
            row = rng.integers(len(self.fingers.generated), size=1)
            master = self.fingers.masters(row, torch.device("cpu"))[0]
            return generated_finger(master, int(rng.integers(2**62)))

        parts = []
        for index in range(draws):
            if index % _EXAMPLES_A_FINGER == 0:
                known = [finger(is_real) for is_real in [False] * _GENERATED + [True] * _REAL]
            kind = _KINDS[index % len(_KINDS)]
            parts.append(draw_examples(int(rng.integers(2**62)), kind, known))
        return {name: torch.cat([part[name] for part in parts]).numpy() for name in parts[0]}


def draw_examples(seed: int, kind: int, fingers: Sequence[KnownFinger]) -> Batch:
    """`kind` is a kind of capture, as `captured` numbers them."""
    draw = Draw(seed, len(fingers), _SHAPE, torch.device("cpu"))
    draw = draw.centred_on(draw.normal(0.6 * _OFF_CENTRE), draw.normal(_OFF_CENTRE))
    fingers = [_mirrored(each) if draw.shared.random() < 0.5 else each for each in fingers]
    planes = torch.stack([each.planes for each in fingers]).float()
    made, _ = captured(draw, kind, planes, draw.angle() * draw.chance(_TURNED_SHARE))
    places = F.avg_pool2d(torch.cat([made.place.x, made.place.y], 1), MINUTIA_CELL)
    inside = F.avg_pool2d(made.inside, MINUTIA_CELL)[:, 0]
    clean = sample(planes[:, 1:2], made.place.x, made.place.y)[:, 0]
    targets = [
        torch.cat([_claims(finger.minutiae, *rest), _flow(ridges) * rest[1]])
        for finger, ridges, *rest in zip(fingers, clean, places, inside, strict=True)
    ]
    return {"planes": ridge_planes(made.gray, made.mask), "targets": torch.stack(targets).half()}


def _mirrored(finger: KnownFinger) -> KnownFinger:
    minutiae = finger.minutiae.clone()
    minutiae[:, 0], minutiae[:, 2] = MASTER_SHAPE[1] - 1 - minutiae[:, 0], -minutiae[:, 2]
    return KnownFinger(finger.planes.flip(2), minutiae)


def _claims(minutiae: Tensor, places: Tensor, inside: Tensor) -> Tensor:
    """Of each cell's nearest minutia: the claim, offset in cells, direction and kind."""
    if not len(minutiae):
        return torch.zeros(6, *inside.shape)
    along_y, along_x = (torch.complex(*each) for each in torch.gradient(places, dim=(1, 2)))

    def as_seen(steps: Tensor) -> Tensor:
        """From the master's pixels to the impression's cells."""
        parts = (steps.conj() * along_y).imag, (along_x.conj() * steps).imag
        return torch.complex(*parts) / (along_x.conj() * along_y).imag.clamp(min=1)

    places = places + (torch.tensor(MASTER_SHAPE[::-1]).view(2, 1, 1) - 1) / 2
    # A doubtful minutia must not take the cells of a sure one.
    gaps = torch.cdist(places.flatten(1).T, minutiae[:, :2]) - 2 * minutiae[:, 5]
    x, y, dx, dy, kind, chance = minutiae[gaps.argmin(1)].T.unflatten(1, inside.shape)
    offset = as_seen(torch.complex(x - places[0], y - places[1]))
    direction = as_seen(torch.complex(dx, dy)).sgn()
    near, far = _CLAIMED
    claim = ((far - offset.abs() * MINUTIA_CELL) / (far - near)).clamp(0, 1) * (inside > 0.5)
    geometry = torch.stack([offset.real, offset.imag, direction.real, direction.imag, kind])
    return torch.cat([(claim * chance)[None], geometry * (claim > 0)])


def _flow(ridges: Tensor) -> Tensor:
    flow = doubled_flow(ridges.numpy())
    cells = F.avg_pool2d(torch.from_numpy(np.stack([flow.real, flow.imag])), MINUTIA_CELL)
    return F.normalize(cells, dim=0)
