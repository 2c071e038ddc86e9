"""Teaches the ridge network what ridges are: to enhance them, then to find them again."""

import math
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from edgefq.runtime.contract import CELL

from ..fingers import Fingers
from ..loop import fit, low_precision
from ..run import Run
from .impressions import Impressions, impressions
from .networks import RidgeNet

_ENHANCEMENT_ONLY = 0.015  # the share of the budget before the other losses start
_ANCHORS = 96  # cells of each pair that the descriptor loss uses
_ANCHOR_SPACING = 17
_TEMPERATURE = 0.07
_PHOTO_SHARE = 0.3
_REAL_SHARE = 0.25
_TURNED_SHARE = 0.15  # pairs at any angle, from which the network learns which way is up


def train_ridges(run: Run, fingers: Fingers, seconds: float) -> None:
    torch.manual_seed(run.seed)
    net = RidgeNet()
    pairs = 16 if run.device.type == "cpu" else 64

    @lru_cache(maxsize=6)
    def drawn(index: int) -> tuple[Impressions, Tensor]:
        return draw_pairs(run, fingers, index, pairs)

    def step(number: int, spent: float) -> dict[str, Tensor]:
        # Drawing takes half as long as learning, so every batch is shown again, mirrored.
        if number % 2 == 0:
            batch, identities = drawn(number // 2 + 2)
        else:
            batch, identities = drawn(number // 2)
            batch = batch.mirrored()
        torch.manual_seed(run.seed_for("anchors", number))
        return _losses(net, batch, identities, enhancement_only=spent < _ENHANCEMENT_ONLY)

    fit(run, "ridges", net, step, seconds, rate=5e-3)


def draw_pairs(run: Run, fingers: Fingers, index: int, pairs: int) -> tuple[Impressions, Tensor]:
    """Two impressions of each finger: all the first ones, then all the second ones."""
    rng = np.random.default_rng(run.seed_for("pairs", index))
    planes, identities = fingers.pick(rng, pairs, _REAL_SHARE, run.device)
    angles = rng.uniform(-math.pi, math.pi, pairs) * (rng.random(pairs) < _TURNED_SHARE)
    turn = torch.tensor(angles, dtype=torch.float32, device=run.device).view(-1, 1, 1, 1)
    zoom = math.exp(rng.normal(0, 0.07))  # crops keep a little of a finger's own ridge period
    parts = []
    for share in (_PHOTO_SHARE - 0.12, _PHOTO_SHARE + 0.12):  # unequal, so that some pairs mix
        photos = round(share * pairs)
        for rows, photo in ((slice(photos), True), (slice(photos, None), False)):
            parts.append(
                impressions(int(rng.integers(2**62)), planes[rows], turn[rows], zoom, photo)
            )
    return Impressions.join(parts), identities.repeat(2)


def _losses(
    net: RidgeNet, batch: Impressions, identities: Tensor, enhancement_only: bool
) -> dict[str, Tensor]:
    with low_precision(batch.planes.device):
        x4, x8, x16 = net.encode(batch.planes)
        losses = {"enhancement": 4 * F.mse_loss(net.enhanced(x4, x8), batch.truth)}
        if enhancement_only:
            return losses
        descriptors, reliability = net.descriptors(x8)
        embedding, direction = net.summary(x16)
    upright = torch.stack([batch.turn.cos(), batch.turn.sin()], 1)
    return {
        **losses,
        **_descriptor_losses(descriptors, reliability, batch),
        "embedding": 0.4 * _embedding_loss(embedding, identities),
        "direction": F.mse_loss(direction, upright),
    }


def _embedding_loss(embedding: Tensor, identities: Tensor) -> Tensor:
    """InfoNCE between the two impressions of each finger."""
    rows = torch.arange(len(embedding), device=embedding.device)
    mates = rows.roll(len(rows) // 2)
    same_finger = (identities[:, None] == identities) & (rows != mates[:, None])
    logits = (embedding @ embedding.T / _TEMPERATURE).masked_fill(same_finger, -math.inf)
    return F.cross_entropy(logits, mates)


def _descriptor_losses(
    descriptors: Tensor, reliability: Tensor, batch: Impressions
) -> dict[str, Tensor]:
    """InfoNCE between the cells that show the same skin in two impressions."""
    first, second = descriptors.flatten(2).transpose(1, 2).chunk(2)
    first_places, second_places = batch.cell_places.flatten(2).transpose(1, 2).chunk(2)
    first_inside, second_inside = (batch.cell_inside.flatten(1) > 0.5).chunk(2)
    pair = torch.arange(len(first), device=first.device)[:, None]

    # Anchors lie near one lattice on every finger, so that siblings meet at the same places. There
    # the flow is no help, and only minutiae tell a mate from a stranger.
    phase = 2 * math.pi * (first_places / _ANCHOR_SPACING + torch.rand(2).to(first_places))
    priority = phase.cos().sum(2) / 5
    candidates = (priority + first_inside).topk(2 * _ANCHORS).indices
    gap, partners = torch.cdist(first_places[pair, candidates], second_places).min(2)
    shared = first_inside[pair, candidates] & second_inside[pair, partners] & (gap < 0.8 * CELL)
    kept = (priority[pair, candidates] + shared).topk(_ANCHORS).indices
    anchors, partners, shared = candidates[pair, kept], partners[pair, kept], shared[pair, kept]

    logits = (first[pair, anchors] / _TEMPERATURE).flatten(0, 1) @ second[pair, partners].flatten(
        0, 1
    ).T
    # Neighbouring cells see almost the same ridges, so they are not one another's negatives.
    places = first_places[pair, anchors]
    near = (torch.cdist(places, places) < 1.6 * CELL) & ~torch.eye(_ANCHORS).to(shared)
    odds = logits.exp() * ~torch.block_diag(*near)
    surprise = (odds.sum(0).log() + odds.sum(1).log()) / 2 - logits.diagonal()
    weight = shared.flatten() / shared.sum().clamp(min=1)

    found = (-surprise.detach()).exp()
    first_odds, second_odds = reliability.flatten(1).chunk(2)
    missed = F.binary_cross_entropy_with_logits
    reliability_loss = (
        missed(first_odds[pair, anchors].flatten(), found, weight, reduction="sum")
        + missed(second_odds[pair, partners].flatten(), found, weight, reduction="sum")
        + (F.softplus(reliability) * (batch.cell_inside[:, 0] < 0.1)).mean()
    )
    return {"descriptors": (surprise * weight).sum(), "reliability": 0.4 * reliability_loss}
