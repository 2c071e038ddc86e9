"""Templates of prints under every condition, and the pairs that can be drawn from them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgefq import Matcher, Template, _kernels
from edgefq.evaluation.datasets import LabelledImage

from .conditions import CONDITIONS, Original, template_of

# Small and blurred prints vary the most, so there are more of them.
_DRAWN = ("whole", "flat", "small", "small", "blurred", "blurred", "blurred", "rescanned", "photo")


@dataclass(frozen=True)
class Samples:
    """A row for each template."""

    templates: list[Template]
    fingers: np.ndarray
    originals: np.ndarray
    conditions: np.ndarray

    @cached_property
    def descriptors(self) -> list[np.ndarray]:
        stored = (np.frombuffer(each.stored_cells, np.uint8) for each in self.templates)
        halves = (each.reshape(-1, _kernels.CELL_BYTES)[:, 2:] for each in stored)
        return [np.hstack([each & 15, each >> 4]).view(np.int8) - 8 for each in halves]

    def cells(self, projection: np.ndarray) -> list[_kernels.Cells]:
        prepared = _kernels.Projection(projection)
        return [_kernels.Cells(each.stored_cells, prepared) for each in self.templates]

    def pairs(
        self, conditions: tuple[str, str], mated: bool, most: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Mates come from different originals, unless no finger has two."""
        first, second = (np.flatnonzero(self.conditions == each) for each in conditions)
        wanted = (self.fingers[first, None] == self.fingers[second]) == mated
        if conditions[0] == conditions[1]:
            wanted &= first[:, None] < second
        apart = wanted & (self.originals[first, None] != self.originals[second])
        rows, columns = np.nonzero(apart if apart.any() else wanted)
        chosen = np.sort(rng.permutation(len(rows))[:most])
        return np.stack([first[rows[chosen]], second[columns[chosen]]], 1)


def draw_samples(
    matcher: Matcher,
    images: Sequence[LabelledImage],
    seed: int,
    conditions: Iterable[str] = _DRAWN,
    show: Callable[[int], None] = lambda _: None,
) -> Samples:
    """Those that the matcher refuses are left out."""
    templates, rows = [], []
    for number, image in enumerate(images):
        original, rng = Original(image), np.random.default_rng([seed, number])
        for condition in conditions:
            if template := template_of(matcher, CONDITIONS[condition](original, rng), condition):
                templates.append(template)
                rows.append((image.finger, number, condition))
        show(number + 1)
    fingers, originals, drawn = (np.array([row[k] for row in rows]) for k in range(3))
    return Samples(templates, np.unique(fingers, return_inverse=True)[1], originals, drawn)


def comparisons(cells: list[_kernels.Cells], pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's similarity and context."""
    found = [_kernels.compare(cells[a], cells[b]) for a, b in pairs.tolist()]
    contexts = np.array([context for _, context in found]).reshape(-1, _kernels.CONTEXT_SIZE)
    return np.array([similarity for similarity, _ in found]), contexts
