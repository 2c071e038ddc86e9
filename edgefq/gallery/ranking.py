"""From shortlisted templates to the people whom a probe is most like."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..matching.scorer import DEFAULT_FMR, Scorer
from ..matching.template import Template
from .records import Records

_FINALISTS = 10  # beyond those asked for; all their templates are compared with all the probe's
_SUPPORT_FMR = 0.01  # a further finger counts by how far it scores above this rate's threshold
_SUPPORT_WEIGHT = 0.5  # one person's fingers are not independent evidence


@dataclass(frozen=True)
class Hit:
    id: str
    score: float  # 0 to 100
    is_match: bool


def rank(
    records: Records,
    probes: list[Template],
    shortlists: list[list[int]],
    scorer: Scorer,
    k: int,
    fpir: float,
) -> list[Hit]:
    best: dict[str, float] = defaultdict(float)
    for probe, slots in zip(probes, shortlists, strict=True):
        for _, person, template in records.templates(slots):
            best[person] = max(best[person], scorer.score(probe, template))

    fingers = _finger_of_each(probes, scorer)
    if len(set(fingers)) > 1:
        for person in sorted(best, key=best.__getitem__, reverse=True)[: k + _FINALISTS]:
            enrolled = [template for *_, template in records.templates(records.slots_of(person))]
            scores = np.array([[scorer.score(a, b) for b in enrolled] for a in probes])
            best[person] = _fused(scores, fingers, scorer.threshold(_SUPPORT_FMR / scores.size))

    # Every comparison that the search stands for is another chance for a stranger.
    threshold = scorer.threshold(min(fpir / (records.counts.templates * len(probes)), DEFAULT_FMR))
    ranked = sorted(best.items(), key=lambda item: (-item[1], item[0]))[:k]
    return [Hit(person, score, score >= threshold) for person, score in ranked]


def one_to_one(
    probes: list[Template], enrolled: list[Template], scorer: Scorer, fmr: float
) -> tuple[float, bool]:
    """The score of a probe's fingers against one person's, and whether that is a match."""
    scores = np.array([[scorer.score(a, b) for b in enrolled] for a in probes])
    chance = scorer.threshold(_SUPPORT_FMR / scores.size)
    score = _fused(scores, _finger_of_each(probes, scorer), chance)
    return score, score >= scorer.threshold(fmr / scores.size)


def _finger_of_each(probes: list[Template], scorer: Scorer) -> list[int]:
    """Captures that match each other are of one finger, and count once."""
    fingers: list[int] = []
    for probe in probes:
        alike = (
            f
            for f, other in zip(fingers, probes, strict=False)
            if scorer.score(probe, other) >= scorer.threshold(DEFAULT_FMR)
        )
        fingers.append(next(alike, len(fingers)))
    return fingers


def _fused(scores: np.ndarray, fingers: list[int], chance: float) -> float:
    """The best pair's score, plus support from pairs that share no finger or template with it."""
    chosen = []
    while scores.max() >= 0:
        row, column = divmod(int(scores.argmax()), scores.shape[1])
        chosen.append(float(scores[row, column]))
        scores[np.equal(fingers, fingers[row])] = scores[:, column] = -1
    support = sum(max(score - chance, 0) for score in chosen[1:])
    return min(chosen[0] + _SUPPORT_WEIGHT * support, 100)
