"""Teaches the ridge network what ridges are: to enhance them, and to find them again."""

import math
from functools import lru_cache, partial

import torch
from torch import Tensor
from torch.nn import functional as F

from edgefq.runtime.contract import CELL

from ..devices import low_precision
from ..fingers import Fingers
from ..loop import Batch, Budget, fit
from ..optimisers import muon
from ..run import Run
from .impressions import draw_pairs, mirrored
from .networks import RidgeNet
from .starts import FURTHER_TRAINING_RATE, load_start

RIDGE_RATE = 4e-3
_ANCHORS = 96  # cells of each pair that the descriptor loss uses
_ANCHOR_SPACING = 17
_TEMPERATURE = 0.07


def train_ridges(run: Run, fingers: Fingers, budget: Budget) -> None:
    pairs, steps_a_draw = (16, 2) if run.device.type == "cpu" else (128, 4)
    fingers = fingers.to(run.device)

    @lru_cache(maxsize=1)
    def drawn(index: int) -> list[Batch]:
        """Drawing takes half as long as learning, so every batch is shown again, mirrored."""
        fresh = draw_pairs(run, fingers, index, pairs, steps_a_draw)
        return [*fresh, *map(mirrored, fresh)]

    def batches(number: int) -> Batch:
        index, part = divmod(number, 2 * steps_a_draw)
        return drawn(index)[part]

    torch.manual_seed(run.seed)
    net = RidgeNet().to(run.device)
    rate = RIDGE_RATE * (FURTHER_TRAINING_RATE if load_start(run, net, batches(0)["planes"]) else 1)
    fit(
        run, "ridges", net, batches, partial(ridge_losses, net), budget, muon(rate), cuda_graph=True
    )


def ridge_losses(net: RidgeNet, batch: Batch) -> dict[str, Tensor]:
    with low_precision(batch["planes"].device):
        x4, x8, x16 = net.encode(batch["planes"])
        errors = (net.enhanced(x4, x8) - batch["truth"]).square().mean((1, 2, 3))
        descriptors, reliability = net.descriptors(x8)
        embedding, direction = net.summary(x16)
    upright = torch.stack([batch["turn"].cos(), batch["turn"].sin()], 1)
    return {
        "enhancement": 4 * (errors * batch["trust"]).mean(),
        **_descriptor_losses(descriptors, reliability, batch),
        "embedding": 0.4 * _embedding_loss(embedding, batch["identities"]),
        "direction": F.mse_loss(direction, upright),
    }


def _embedding_loss(embedding: Tensor, identities: Tensor) -> Tensor:
    """InfoNCE between the two impressions of each finger."""
    rows = torch.arange(len(embedding), device=embedding.device)
    mates = rows.roll(len(rows) // 2)
    same_finger = (identities[:, None] == identities) & (rows != mates[:, None])
    logits = (embedding @ embedding.T / _TEMPERATURE).masked_fill(same_finger, -math.inf)
    return F.cross_entropy(logits, mates)


def _descriptor_losses(descriptors: Tensor, reliability: Tensor, batch: Batch) -> dict[str, Tensor]:
    """InfoNCE between the cells that show the same skin in two impressions."""
    first, second = descriptors.flatten(2).transpose(1, 2).chunk(2)
    first_places, second_places = batch["cell_places"].flatten(2).transpose(1, 2).chunk(2)
    first_inside, second_inside = (batch["cell_inside"].flatten(1) > 0.5).chunk(2)

    # Anchors lie near one lattice on every finger, so that siblings meet at the same places. There
    # the flow is no help, and only minutiae tell a mate from a stranger.
    lattice = first_places / _ANCHOR_SPACING + torch.rand(2, device=first.device)
    priority = torch.cos(2 * math.pi * lattice).sum(2) / 5
    candidates = (priority + first_inside).topk(2 * _ANCHORS).indices
    gap, partners = torch.cdist(_at(first_places, candidates), second_places).min(2)
    shared = _at(first_inside, candidates) & _at(second_inside, partners) & (gap < 0.8 * CELL)
    kept = (_at(priority, candidates) + shared).topk(_ANCHORS).indices
    anchors, partners, shared = _at(candidates, kept), _at(partners, kept), _at(shared, kept)

    surprise = _surprise(_at(first, anchors), _at(second, partners), _at(first_places, anchors))
    weight = shared / shared.sum().clamp(min=1)
    found = (-surprise.detach()).exp().clamp(max=1)
    first_odds, second_odds = reliability.flatten(1).chunk(2)
    missed = F.binary_cross_entropy_with_logits
    reliability_loss = (
        missed(_at(first_odds, anchors), found, weight, reduction="sum")
        + missed(_at(second_odds, partners), found, weight, reduction="sum")
        + (F.softplus(reliability) * (batch["cell_inside"][:, 0] < 0.1)).mean()
    )
    return {"descriptors": (surprise * weight).sum(), "reliability": 0.4 * reliability_loss}


def _at(values: Tensor, cells: Tensor) -> Tensor:
    """Each pair's values at its own cells."""
    if values.ndim == 3:
        cells = cells[..., None].expand(-1, -1, values.shape[2])
    return values.gather(1, cells)


def _surprise(anchors: Tensor, partners: Tensor, places: Tensor) -> Tensor:
    """How unlikely each anchor and its partner are to pick one another out of the whole batch."""
    logits = (anchors / _TEMPERATURE).flatten(0, 1) @ partners.flatten(0, 1).T
    # Neighbouring cells see almost the same ridges, so they are not one another's negatives.
    itself = torch.eye(_ANCHORS, dtype=torch.bool, device=places.device)
    near = (torch.cdist(places, places) < 1.6 * CELL) & ~itself
    odds = logits.exp() * ~torch.block_diag(*near)
    return ((odds.sum(0).log() + odds.sum(1).log()) / 2 - logits.diagonal()).view(places.shape[:2])
