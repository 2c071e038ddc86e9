"""What turns the likeness of two templates into a false match rate, as a bundle stores it."""

import base64
import json
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from .. import _kernels
from ..runtime.bundle import Bundle, short_id
from ..runtime.catalogue import RELEASED, packaged_bundle

# Sums neighbouring values, for descriptors that nothing was fitted to.
PLAIN_PROJECTION = 8 * np.eye(_kernels.PROJECTED_SIZE, dtype=np.int8).repeat(2, axis=1)
# For networks of the first release's design that users trained, which have no calibration.
FIRST_DESIGN = RELEASED / "first_design.json"
_FIRST_THRESHOLD = 16.03  # what format 1 gave the network that this was fitted on


@dataclass(frozen=True, eq=False)
class ScoreCalibration:
    """csrc/comparison.h says how the values are used."""

    projection: np.ndarray
    impostor_level: list[float]
    least_level: float
    lowest_context: list[float]
    highest_context: list[float]
    steps: list[float]

    @property
    def id(self) -> str:
        return short_id(self.projection.tobytes().hex(), *map(str, self.numbers().values()))

    def to_json(self) -> dict[str, Any]:
        projection = base64.b64encode(self.projection.tobytes()).decode()
        return {"id": self.id, **self.numbers(), "projection": projection}

    @staticmethod
    def from_json(entry: dict[str, Any]) -> "ScoreCalibration":
        projection = np.frombuffer(base64.b64decode(entry["projection"]), np.int8)
        numbers = (entry[field.name] for field in fields(ScoreCalibration)[1:])
        calibration = ScoreCalibration(projection.reshape(PLAIN_PROJECTION.shape), *numbers)
        if calibration.id != entry["id"]:
            raise ValueError("it does not have its id")
        return calibration

    def numbers(self) -> dict[str, Any]:
        """All but the projection, in the order that the kernel takes them."""
        return {name: value for name, value in vars(self).items() if name != "projection"}


def calibration_of(bundle: Bundle) -> ScoreCalibration:
    """A bundle of format 1 has none, and takes its model's from the package."""
    network = bundle.network("ridges")
    if not network.score_calibration and (packaged := packaged_bundle(network.id)):
        network = packaged.network("ridges")
    if network.score_calibration:
        return ScoreCalibration.from_json(network.score_calibration)
    general = ScoreCalibration.from_json(json.loads(FIRST_DESIGN.read_bytes()))
    stricter = max(network.thresholds.get("fmr_1e-4", 0) / _FIRST_THRESHOLD, 1)
    return replace(general, steps=[stricter * step for step in general.steps])
