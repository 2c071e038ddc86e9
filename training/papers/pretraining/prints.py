"""Labelled prints on a square canvas, their splits and their pairs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from .settings import STRANGERS_PER_MATE


@dataclass(frozen=True)
class Prints:
    images: Tensor  # uint8: the print, then its clean truth where there is one
    fingers: np.ndarray
    subjects: np.ndarray
    sources: np.ndarray  # non-mated pairs stay within a source, so that its sensor is no clue

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, rows: np.ndarray) -> "Prints":
        labels = (self.fingers[rows], self.subjects[rows], self.sources[rows])
        return Prints(self.images[torch.from_numpy(rows)], *labels)

    def to(self, device: torch.device) -> "Prints":
        return replace(self, images=self.images.to(device))

    def batch(self, rows: np.ndarray) -> Tensor:
        return self.images[torch.from_numpy(rows)] / 255

    @staticmethod
    def join(parts: list["Prints"]) -> "Prints":
        def labels(name: str) -> np.ndarray:
            each = [f"{i}/{x}" for i, part in enumerate(parts) for x in getattr(part, name)]
            return np.unique(each, return_inverse=True)[1]

        images = torch.cat([part.images for part in parts])
        return Prints(images, labels("fingers"), labels("subjects"), labels("sources"))

    def split(self, rng: np.random.Generator, share: float) -> tuple["Prints", "Prints"]:
        """The rest, and a share of each source's subjects."""
        held = []
        for source in np.unique(self.sources):
            subjects = rng.permutation(np.unique(self.subjects[self.sources == source]))
            held += list(subjects[: max(round(share * len(subjects)), 2)])
        is_held = np.isin(self.subjects, held)
        return self[np.flatnonzero(~is_held)], self[np.flatnonzero(is_held)]

    @cached_property
    def pairs(self) -> np.ndarray:
        """Rows of (first, second, mated): every mated pair, and three strangers for each."""
        rng, rows = np.random.default_rng(0), []
        for finger in np.unique(self.fingers):
            own = np.flatnonzero(self.fingers == finger)
            others = np.flatnonzero(
                (self.sources == self.sources[own[0]]) & (self.fingers != finger)
            )
            for first, second in own[np.stack(np.triu_indices(len(own), 1), 1)]:
                strangers = rng.choice(others, STRANGERS_PER_MATE if len(others) else 0)
                rows += [(first, second, 1), *((first, other, 0) for other in strangers)]
        return np.array(rows, int).reshape(-1, 3)

    def fresh_pairs(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The rows of `count` random mated pairs, and pairs of places among those rows.

        The strangers are drawn from the same rows, so that each print is encoded only once.
        """
        first, second = rng.choice(self.pairs[self.pairs[:, 2] == 1, :2], count).T
        same_source = self.sources[first, None] == self.sources[second]
        allowed = same_source & (self.fingers[first, None] != self.fingers[second])
        drawn = np.argsort(rng.random(allowed.shape) - allowed)[:, :STRANGERS_PER_MATE]
        anchors, choices = np.nonzero(np.take_along_axis(allowed, drawn, 1))
        own = np.arange(count)
        places = [np.append(own, anchors), count + np.append(own, drawn[anchors, choices])]
        return np.append(first, second), np.stack(places)
