"""The fingers in a record's images: named as it says, and each only once."""

from collections.abc import Sequence

import numpy as np

from ..images.frame import Frame, Panel
from ..records.codes import FINGERS_AT
from ..runtime import Runtime
from ..runtime.migrations import scores_of
from .hints import Hints
from .names import FingerName, finger_names
from .prints import PrintCrop, crop_prints

_NAMES = (None, *FingerName)  # by position


def record_crops(runtime: Runtime, frame: Frame, hints: Hints) -> list[PrintCrop]:
    """In the order in which the record first shows each finger."""
    found = [(panel, _named_crops(frame, panel, hints)) for panel in frame.panels]
    impressions: dict[object, list[PrintCrop]] = {}
    counted = {crop.name.position for _, crops in found for crop in crops if crop.name}
    for panel, crops in found:
        # Any print of a slap that could not be named may be a finger that is counted already.
        possible = set(panel.image.fingers).difference(x.name.position for x in crops if x.name)
        is_new = counted.isdisjoint(possible)
        for crop in crops:
            if crop.name or is_new:
                impressions.setdefault(crop.name or id(crop), []).append(crop)
            if not crop.name and is_new:
                counted |= possible
    return [_best(runtime, each) for each in impressions.values()]


def _best(runtime: Runtime, impressions: list[PrintCrop]) -> PrintCrop:
    if len(impressions) == 1:
        return impressions[0]
    outputs = runtime.run("quality", [crop.planes for crop in impressions])
    return impressions[int(np.argmax([scores_of(output) for output in outputs]))]


def _named_crops(frame: Frame, panel: Panel, hints: Hints) -> list[PrintCrop]:
    image = panel.image
    crops, shown = crop_prints(frame, image.dpi or hints.dpi, panel), FINGERS_AT[image.position]
    names: Sequence[FingerName | None]
    if not shown:
        names = finger_names(len(crops), hints.hand, hints.mirrored)
    elif len(shown) == 1:  # the rest are lower joints, or reach in from the next box of a card
        ridged = [crop for crop in crops if crop.ridge_period or shown[0] not in image.missing]
        crops, names = sorted(ridged, key=lambda crop: -crop.area)[:1], [_NAMES[shown[0]]]
    elif image.segments.keys() & set(shown):
        crops, names = _by_segments(crops, panel, shown)
    else:
        fingers = image.fingers if len(crops) == len(image.fingers) else shown
        ordered = [_NAMES[finger] for finger in fingers[:: -1 if hints.mirrored else 1]]
        names = ordered if len(crops) == len(fingers) else [None] * len(crops)
    for crop, name in zip(crops, names, strict=False):
        crop.name, crop.mirrored = name, hints.mirrored
    return crops


def _by_segments(
    crops: list[PrintCrop], panel: Panel, shown: tuple[int, ...]
) -> tuple[list[PrintCrop], list[FingerName | None]]:
    """The print nearest the middle of each box. The boxes of slanted fingers overlap."""
    pairs = []
    for finger in panel.image.segments.keys() & set(shown):
        low, high = np.reshape(panel.image.segments[finger], (2, 2)) + panel.corners[0]
        for index, crop in enumerate(crops):
            centre = np.array(crop.pose.centre)
            if (low <= centre).all() and (centre <= high).all():
                pairs.append((float(np.linalg.norm(centre - (low + high) / 2)), index, finger))
    fingers: dict[int, int] = {}
    for _, index, finger in sorted(pairs):
        if index not in fingers and finger not in fingers.values():
            fingers[index] = finger
    return crops, [_NAMES[fingers.get(index, 0)] for index in range(len(crops))]
