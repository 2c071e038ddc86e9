"""What each network is shown of an image, by the SDK's own preprocessing."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgefq.backends import Runner
from edgefq.images import read_frame
from edgefq.pipeline import locate


@dataclass(frozen=True)
class Inputs:
    by_network: dict[str, list[np.ndarray]]
    shows_ridges: bool


class _Recorder:
    def __init__(self, runner: Runner) -> None:
        self._runner, self.input_shape = runner, runner.input_shape
        self.seen: list[np.ndarray] = []

    def run(self, batch: np.ndarray) -> dict[str, np.ndarray]:
        self.seen += list(batch)
        return self._runner.run(batch)


def network_inputs(finder: Runner, path: Path) -> Inputs:
    recorder = _Recorder(finder)
    located = locate(recorder, read_frame(path), "auto", None)
    planes = [crop.planes for crop in located.crops]
    as_prints = [each[:, ::-1] for each in planes] if located.kind == "photo" else planes
    return Inputs(
        {"finder": recorder.seen, "quality": planes, "ridges": as_prints},
        shows_ridges=any(crop.ridge_period for crop in located.crops),
    )
