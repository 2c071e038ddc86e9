"""Looks at a frame: is it a contact print, and if not, where are its fingertips?"""

from dataclasses import replace

import numpy as np

from ..images.frame import Frame
from ..runtime import Runtime
from .crop import Tip
from .thumbnail import is_transposed, thumbnail, thumbnail_scale
from .tips import find_tips

_SMALL_FINGER = 16  # thumbnail pixels across; a finger under this is looked at again, closer
_HINT_ODDS = -1.5  # of a fingertip, for a place to be included in that closer look
_CONTEXT = 2.5  # finger widths around those places
_LEAST_ZOOM = 1.2
_UNSURE_ODDS = -4  # of a contact print; a dark one on a grey ground looks much like a photo


class FinderView:
    """The finder's view of one frame."""

    def __init__(self, runtime: Runtime, frame: Frame) -> None:
        self._runtime, self._frame = runtime, frame
        (outputs,) = runtime.run("finder", [thumbnail(frame)])
        self.is_contact = bool(outputs["contact"] >= 0)
        self.may_be_contact = bool(outputs["contact"] >= _UNSURE_ODDS)
        self._regions, self._poses = outputs["regions"], outputs["poses"]
        if is_transposed(frame):
            self._regions = self._regions.transpose(0, 2, 1)
            self._poses = self._poses[[1, 0, 2]].transpose(0, 2, 1)

    def tips(self) -> list[Tip]:
        """From left to right, as seen with the fingers pointing up."""
        if closer := self._closer():
            part, corner = closer
            if tips := FinderView(self._runtime, part).traced_tips():
                return [_shifted(tip, corner) for tip in tips]
        return self.traced_tips()

    def traced_tips(self) -> list[Tip]:
        return find_tips(self._frame, self._regions, self._poses)

    def _closer(self) -> tuple[Frame, tuple[float, float]] | None:
        """The part of the frame around small fingertips, if looking at it alone enlarges them."""
        rows, columns = np.nonzero(self._regions[1] > _HINT_ODDS)
        if not len(rows):
            return None
        width = float(np.exp(self._poses[2, rows // 2, columns // 2].mean()))
        if width >= _SMALL_FINGER:
            return None
        scale = thumbnail_scale(self._frame.size)
        places = (np.stack([columns, rows], 1) + 0.5) * (2 / scale)
        part, corner = self._frame.part(places, _CONTEXT * max(width, 4) / scale)
        return (part, corner) if thumbnail_scale(part.size) > _LEAST_ZOOM * scale else None


def _shifted(tip: Tip, by: tuple[float, float]) -> Tip:
    return replace(
        tip, polygon=tip.polygon + by, centre=(tip.centre[0] + by[0], tip.centre[1] + by[1])
    )
