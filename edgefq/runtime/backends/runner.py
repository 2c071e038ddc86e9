"""What a backend offers for one network."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np


class Runner(Protocol):
    input_shape: tuple[int, ...]

    def run(self, batch: np.ndarray) -> dict[str, np.ndarray]:
        """Outputs by name, which the caller owns. Safe to call from several threads."""

    def run_each(self, images: Sequence[np.ndarray]) -> list[dict[str, np.ndarray]]:
        """The same for each of one or more images."""
        outputs = self.run(images[0][None] if len(images) == 1 else np.stack(images))
        return [{name: rows[i] for name, rows in outputs.items()} for i in range(len(images))]
