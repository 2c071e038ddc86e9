"""What a backend offers for one network."""

from typing import Protocol

import numpy as np


class Runner(Protocol):
    input_shape: tuple[int, ...]

    def run(self, batch: np.ndarray) -> dict[str, np.ndarray]:
        """Outputs by name, which the caller owns. Safe to call from several threads."""
