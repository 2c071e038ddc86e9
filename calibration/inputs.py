"""What each network is shown of an image, by the SDK's own preprocessing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgefq.fingers.pipeline import find_fingers
from edgefq.images import read_frame
from edgefq.runtime import Outputs, Runtime
from edgefq.runtime.bundle import Bundle


@dataclass(frozen=True)
class Inputs:
    by_network: dict[str, list[np.ndarray]]
    shows_ridges: bool


class InputRecorder(Runtime):
    """For one thread."""

    def __init__(self, bundle: Bundle) -> None:
        super().__init__(bundle, "cpu", "fp32", threads=1)
        self.shown: dict[str, list[np.ndarray]] = {}

    def run(self, name: str, images: Sequence[np.ndarray]) -> list[Outputs]:
        self.shown.setdefault(name, []).extend(images)
        return super().run(name, images)

    def inputs(self, path: Path) -> Inputs:
        self.shown = {"finder": []}
        crops = find_fingers(self, read_frame(path)).crops
        self.shown["quality"] = [crop.planes for crop in crops]
        self.shown["ridges"] = [crop.planes[crop.as_printed] for crop in crops]
        self.shown["minutiae"] = self.shown["ridges"]
        return Inputs(self.shown, shows_ridges=any(crop.ridge_period for crop in crops))
