"""A sweep of a whole gallery for ids that share a finger."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from .arguments import MOST_FINGERS
from .records import Records
from .searcher import Searcher


@dataclass(frozen=True)
class Duplicate:
    """Two ids that share a finger."""

    first: str
    second: str
    score: float


def find_duplicates(
    reading: Callable[[], AbstractContextManager[Records]], searcher: Searcher, fpir: float
) -> list[Duplicate]:
    """Surest first. Each id has a read of its own, since one long read would hold up writers."""
    with reading() as records:
        people = records.templates_by_id()
    scores: dict[tuple[str, str], float] = {}
    for person in people:
        with reading() as records:
            templates = list(records.templates_of(person).values())
            for start in range(0, len(templates), MOST_FINGERS):
                some = templates[start : start + MOST_FINGERS]
                for hit in searcher.other_owners(records, person, some, fpir):
                    pair = (min(person, hit.id), max(person, hit.id))
                    scores[pair] = max(hit.score, scores.get(pair, 0))
    found = (Duplicate(*pair, score) for pair, score in sorted(scores.items()))
    return sorted(found, key=lambda each: -each.score)
