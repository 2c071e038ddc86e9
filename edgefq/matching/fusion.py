"""One person's fingers against another's, with each further finger as further evidence."""

from collections.abc import Sequence
from functools import cache

from .scorer import DEFAULT_FMR, HIGHEST_SCORE, Scorer
from .template import Template

# A further finger counts by how far it scores above this rate. That leaves room for the choice
# among the other pairs, and for one person's fingers being alike in pattern.
_CHANCE_FMR = 1e-3
_MOST_FUSED = 4
_HAND = 4


def may_be_one_finger(first: Template, second: Template) -> bool:
    return first.name is None or second.name is None or first.name == second.name


def count_pairs(probes: Sequence[Template], enrolled: Sequence[Template]) -> int:
    """Each is another chance for an impostor."""
    return sum(may_be_one_finger(a, b) for a in probes for b in enrolled)


def shared_threshold(rate: float, enrolled: int, pairs: int) -> float:
    """For `pairs` comparisons with `enrolled` templates to pass an impostor at `rate` together.

    A whole hand is always allowed for, so that showing another of its fingers never raises it.
    """
    return Scorer.threshold(rate / max(pairs, _HAND * enrolled))


class Probe:
    """The templates that one person shows."""

    def __init__(self, templates: Sequence[Template], scorer: Scorer) -> None:
        self._templates, self._scorer = templates, scorer
        self._same_finger = cache(lambda a, b: _show_one_finger(templates[a], templates[b], scorer))

    def score(self, enrolled: Sequence[Template]) -> float:
        """The best pair's score, plus the evidence of the other fingers. More never lowers it."""
        bests = []  # of each probe: its score, its own number, and the enrolled template's
        for row, probe in enumerate(self._templates):
            scores = [
                (self._scorer.score(probe, other), row, column)
                for column, other in enumerate(enrolled)
                if may_be_one_finger(probe, other)
            ]
            bests += [max(scores)] if scores else []
        chance = Scorer.threshold(_CHANCE_FMR)
        strong = sorted(((s - chance, a, b) for s, a, b in bests if s > chance), reverse=True)
        if not strong:
            return max((score for score, _, _ in bests), default=0.0)
        return min(chance + self._evidence(strong, _MOST_FUSED), HIGHEST_SCORE)

    def _evidence(self, pairs: list[tuple[float, int, int]], most: int) -> float:
        """The highest sum over up to `most` pairs that share no finger. They come best first."""
        best = 0.0
        for index, (evidence, row, column) in enumerate(pairs):
            if evidence * most <= best or best >= HIGHEST_SCORE:
                break
            later = pairs[index + 1 :] if most > 1 else []
            apart = [x for x in later if x[2] != column and not self._same_finger(row, x[1])]
            best = max(best, evidence + self._evidence(apart, most - 1))
        return best


def _show_one_finger(first: Template, second: Template, scorer: Scorer) -> bool:
    named_alike = first.name is not None and first.name == second.name
    return named_alike or scorer.score(first, second) >= Scorer.threshold(DEFAULT_FMR)
