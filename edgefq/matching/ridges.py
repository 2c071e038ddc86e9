"""What the matcher and the enhancer share: each finger's ridges, as a contact print shows them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .. import _kernels
from ..errors import NoFingerError
from ..fingers.crop import Crop
from ..fingers.hints import Hints
from ..fingers.pipeline import Failure, find_fingers
from ..fingers.prints import PrintCrop
from ..images import ImageLike, read_frame
from ..quality.reading import read_quality
from ..results import Finger
from ..runtime import Outputs, Runtime
from .template import MOST_CELLS

FingerSource = ImageLike | Finger | Crop

_SMALL_PRINT = 400  # squared ridge periods; a square of about 180 pixels at 500 dpi


@dataclass(frozen=True)
class Ridges:
    crop: Crop
    outputs: Outputs  # the network's, for the crop the way round that a print is
    least_reliability: float  # the chance of being found again for which a cell is worth keeping
    descriptors: np.ndarray  # of the cells that a template keeps
    places: np.ndarray
    evidence: float  # the sum of all the reliable cells' chances
    variety: float  # how much those differ from their neighbours, which is what minutiae do

    @property
    def reliability(self) -> np.ndarray:
        """For each cell, the chance of finding it in another impression; 0 if not worth keeping."""
        cells, chance = self.crop.cells[self.crop.as_printed], self.outputs["reliability"]
        return chance * (cells & (chance > self.least_reliability))

    def upright(self) -> Crop:
        """The crop, turned back by as much as the network finds it turned."""
        cos, sin = self.outputs["direction"].tolist()
        angle = math.atan2(sin if self.crop.mirrored else -sin, cos)
        (x, y), cos, sin = self.crop.pose.up, math.cos(angle), math.sin(angle)
        up = (x * cos - y * sin, x * sin + y * cos)
        return replace(self.crop, pose=replace(self.crop.pose, up=up))


def read_ridges(
    runtime: Runtime, crops: Sequence[Crop], network: str = "descriptors"
) -> list[Ridges]:
    """The network `ridges` also draws the enhanced print."""
    outputs = runtime.run(network, [crop.planes[crop.as_printed] for crop in crops])
    least = runtime.bundle.threshold("ridges", "least_reliability")
    return [_described(*each, least) for each in zip(crops, outputs, strict=True)]


def _described(crop: Crop, outputs: Outputs, least: float) -> Ridges:
    maps = outputs["descriptors"], outputs["reliability"], crop.cells[crop.as_printed]
    return Ridges(crop, outputs, least, *_kernels.describe(*maps, least, MOST_CELLS))


def usable_ridges(runtime: Runtime, source: FingerSource, hints: Hints) -> list[Ridges]:
    """Of each finger that shows enough to match. Raises `NoFingerError` if none does."""
    return _usable(runtime, _fingers(runtime, source, hints), "descriptors")


def crops_to_draw(runtime: Runtime, source: FingerSource, hints: Hints) -> list[Crop]:
    """Each usable print, or a photo's clearest finger. Raises `NoFingerError` if there is none."""
    fingers = _fingers(runtime, source, hints)
    are_prints = isinstance(fingers[0][0], PrintCrop)
    if all(acceptable for _, acceptable in fingers) and (are_prints or len(fingers) == 1):
        return [crop for crop, _ in fingers]
    found = _usable(runtime, fingers, "ridges")  # which is loaded already, to draw them
    return [each.crop for each in (found if are_prints else [clearest(found)])]


def _usable(runtime: Runtime, fingers: list[tuple[Crop, bool]], network: str) -> list[Ridges]:
    evidence, variety = (
        runtime.bundle.threshold("ridges", f"least_{x}") for x in ("evidence", "variety")
    )
    crops, acceptable = zip(*fingers, strict=True)
    found = read_ridges(runtime, crops, network)
    # An acceptable finger is promised a template, however little the matcher makes of it.
    if usable := [
        x
        for x, promised in zip(found, acceptable, strict=True)
        if (x.evidence > 0 if promised else x.evidence >= evidence and x.variety >= variety)
    ]:
        return usable
    if all(isinstance(x.crop, PrintCrop) and x.crop.is_smaller_than(_SMALL_PRINT) for x in found):
        raise NoFingerError("the print is too small to match: lay more of the finger on the sensor")
    raise NoFingerError("no usable ridges show: the finger is blurred, too far away or badly lit")


def clearest(found: list[Ridges]) -> Ridges:
    return max(found, key=lambda each: each.evidence)


def finger_crops(runtime: Runtime, source: FingerSource, hints: Hints) -> Sequence[Crop]:
    """Raises `NoFingerError` if there are none."""
    return [crop for crop, _ in _fingers(runtime, source, hints)]


def _fingers(runtime: Runtime, source: FingerSource, hints: Hints) -> list[tuple[Crop, bool]]:
    """The crops that an `Assessor` takes for fingers, and whether it accepts each."""
    if isinstance(source, Crop):  # as a gallery keeps one
        return [(source, False)]
    if isinstance(source, Finger):
        return [(source.source, source.acceptable)]
    found = find_fingers(runtime, read_frame(source, hints.color), hints)
    if found.failure is Failure.TOO_SMALL:
        raise NoFingerError("the image, or the finger in it, is too small to match")
    readings = zip(found.crops, read_quality(runtime, found.crops), strict=True)
    if fingers := [(crop, each.acceptable) for crop, each in readings if each.is_finger]:
        return fingers
    raise NoFingerError("no finger was found in the image")
