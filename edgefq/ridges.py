"""What the matcher and the enhancer share: each finger's ridges, as a contact print shows them."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from .captured import CapturedFinger
from .crop import Crop
from .errors import NoFingerError
from .images import Color, ImageLike, read_frame
from .pipeline import KindHint, Pipeline, locate
from .results import Failure

FingerSource = ImageLike | CapturedFinger

_RELIABLE = 0.15  # the least chance of being found again for which a cell is worth keeping
_LEAST_SURENESS = 0.06  # with less, a blurred finger shows only its flow, which strangers share
# Stored templates depend on these, so a change needs a new template format.
_NEIGHBOURHOOD, _SHARED_PART = (5, 5), 0.9


@dataclass(frozen=True)
class Ridges:
    crop: Crop
    mirrored: bool  # a photo is the mirror image of the print that the same finger leaves
    outputs: dict[str, np.ndarray]  # the network's, for the crop as mirrored

    @cached_property
    def reliability(self) -> np.ndarray:
        """For each cell, the chance of finding it in another impression; 0 if not worth keeping."""
        cells = self.crop.cells[:, ::-1] if self.mirrored else self.crop.cells
        chance = self.outputs["reliability"]
        return chance * (cells & (chance > _RELIABLE))

    @property
    def evidence(self) -> float:
        return float(self.reliability.sum())

    @cached_property
    def descriptors(self) -> np.ndarray:
        """Each cell's, less what its neighbours share: mostly flow, which strangers share too."""
        cells = np.ascontiguousarray(self.outputs["descriptors"].transpose(1, 2, 0))
        return cv2.scaleAdd(cv2.blur(cells, _NEIGHBOURHOOD), -_SHARED_PART, cells)

    @property
    def variety(self) -> float:
        """How much reliable cells differ from their neighbours, which is what minutiae do."""
        energy = np.einsum("yxc,yxc->yx", self.descriptors, self.descriptors)
        return float((energy * self.reliability).sum()) / self.evidence

    @property
    def sureness(self) -> float:
        """The mean square of the enhanced ridges over the finger; clean ones give about 0.5."""
        relief = self.outputs["enhanced"]
        return float(np.vdot(relief, relief)) / max(cv2.countNonZero(self.crop.mask), 1)

    def upright(self) -> Crop:
        """The crop, turned back by as much as the network finds it turned."""
        cos, sin = self.outputs["direction"].tolist()
        angle = math.atan2(sin if self.mirrored else -sin, cos)
        (x, y), cos, sin = self.crop.pose.up, math.cos(angle), math.sin(angle)
        up = (x * cos - y * sin, x * sin + y * cos)
        return replace(self.crop, pose=replace(self.crop.pose, up=up))


class RidgePipeline(Pipeline):
    _NETWORK = "ridges"

    @cached_property
    def model_id(self) -> str:
        """The matching model's own id, which stays when the quality model or finder changes."""
        return self._bundle.network("ridges").id

    def _usable_fingers(
        self, image: FingerSource, color: Color | None, kind: KindHint, dpi: float | None
    ) -> list[Ridges]:
        if isinstance(image, CapturedFinger):
            located = image._located
        else:
            located = locate(self._finder, read_frame(image, color), kind, dpi)
        if located.failure is Failure.TOO_SMALL:
            raise NoFingerError("the image, or the finger in it, is too small to show ridges")
        if located.failure:
            raise NoFingerError("no finger was found in the image")
        evidence, variety = (
            self._bundle.threshold("ridges", f"least_{x}") for x in ("evidence", "variety")
        )
        found = self._read(list(located.crops), mirrored=located.kind == "photo")
        sure = [each for each in found if each.sureness >= _LEAST_SURENESS]
        if usable := [r for r in sure if r.evidence >= evidence and r.variety >= variety]:
            return usable
        raise NoFingerError(
            "no usable ridges show: the finger is blurred, too far away or badly lit"
        )

    def _clearest_finger(
        self, image: FingerSource, color: Color | None, kind: KindHint, dpi: float | None
    ) -> Ridges:
        return max(self._usable_fingers(image, color, kind, dpi), key=lambda each: each.evidence)

    def _read(self, crops: list[Crop], mirrored: bool) -> list[Ridges]:
        outputs = self._run([crop.planes[:, ::-1] if mirrored else crop.planes for crop in crops])
        return [Ridges(crop, mirrored, each) for crop, each in zip(crops, outputs, strict=True)]
