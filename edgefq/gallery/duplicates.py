"""Finding the other ids that have a person's fingers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..matching.template import Template
from .ranking import Hit

MOST_OWNERS = 10  # of one finger, that a search for duplicates lists


@dataclass(frozen=True)
class Duplicate:
    """Two ids that share a finger."""

    first: str
    second: str
    score: float


def other_owners(
    search: Callable[[list[Template]], list[Hit]], person: str, templates: Sequence[Template]
) -> tuple[Hit, ...]:
    """The best match of each other id, best first: with any one finger, or with all together."""
    unnamed = [template.named(None) for template in templates]  # someone may show the wrong hand
    probes = [[each] for each in unnamed] + [unnamed] * (len(unnamed) > 1)
    hits = (hit for probe in probes for hit in search(probe) if hit.is_match and hit.id != person)
    owners: dict[str, Hit] = {}
    for hit in sorted(hits, key=lambda hit: -hit.score):
        owners.setdefault(hit.id, hit)
    return tuple(owners.values())
