"""A search: embeddings give each finger a shortlist, whose templates are then compared in full."""

from collections.abc import Sequence

import numpy as np

from ..matching.scorer import Scorer
from ..matching.template import Template
from .ranking import Hit, rank
from .records import Records
from .shortlist import Shortlist

SHORTLIST = 700  # templates compared in full with each finger
_MOST_COMPARED = 10 * SHORTLIST
_MOST_OWNERS = 10  # of one finger, that a search for duplicates lists


class Searcher:
    def __init__(self, scorer: Scorer, threads: int, server_searches: bool) -> None:
        self._scorer, self._server_searches = scorer, server_searches
        self._in_memory = Shortlist(threads)

    def search(self, records: Records, probes: list[Template], k: int, fpir: float) -> list[Hit]:
        if not records.counts.templates:
            return []
        return rank(records, probes, self.shortlists(records, probes, k), self._scorer, k, fpir)

    def other_owners(
        self, records: Records, person: str, templates: Sequence[Template], fpir: float
    ) -> tuple[Hit, ...]:
        """The best match of each other id, best first: with any one finger, or all together."""
        unnamed = [each.named(None) for each in templates]  # someone may show the wrong hand
        probes = [[each] for each in unnamed] + [unnamed] * (len(unnamed) > 1)
        hits = [hit for each in probes for hit in self.search(records, each, _MOST_OWNERS, fpir)]
        owners: dict[str, Hit] = {}
        for hit in sorted(hits, key=lambda hit: -hit.score):
            if hit.is_match and hit.id != person:
                owners.setdefault(hit.id, hit)
        return tuple(owners.values())

    def shortlists(self, records: Records, probes: list[Template], k: int) -> list[list[int]]:
        counts = records.counts
        wanted = 2 * k * counts.templates // counts.ids
        length = min(max(min(SHORTLIST, _MOST_COMPARED // len(probes)), wanted), counts.templates)
        if self._server_searches:
            return [records.nearest_on_server(probe.embedding, length) for probe in probes]
        embeddings = np.stack([probe.embedding for probe in probes])
        return self._in_memory.nearest(records, embeddings, length)

    def forget_removed(self, records: Records) -> None:
        self._in_memory.forget_removed(records)
