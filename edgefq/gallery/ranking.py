"""From shortlisted templates to the people whom a probe is most like."""

from collections import defaultdict
from dataclasses import dataclass

from ..matching.fusion import Probe, count_pairs, may_be_one_finger, shared_threshold
from ..matching.scorer import DEFAULT_FMR, Scorer
from ..matching.template import Template
from .records import Records

_FINALISTS = 10  # beyond those asked for; all their templates are compared with all the probe's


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
            if may_be_one_finger(probe, template):
                best[person] = max(best[person], scorer.score(probe, template))

    if len(probes) > 1:
        together = Probe(probes, scorer)
        for person in sorted(best, key=best.__getitem__, reverse=True)[: k + _FINALISTS]:
            best[person] = together.score(list(records.templates_of(person).values()))

    size = records.counts.templates
    threshold = max(shared_threshold(fpir, size, size * len(probes)), scorer.threshold(DEFAULT_FMR))
    ranked = sorted(best.items(), key=lambda item: (-item[1], item[0]))[:k]
    return [Hit(person, score, score >= threshold) for person, score in ranked]


def one_to_one(
    probes: list[Template], enrolled: list[Template], scorer: Scorer, fmr: float
) -> tuple[float, bool]:
    """The score of a probe's fingers against one person's, and whether that is a match."""
    score = Probe(probes, scorer).score(enrolled)
    return score, score >= shared_threshold(fmr, len(enrolled), count_pairs(probes, enrolled))
