"""The image that a finger's minutiae are measured in, and the standards' way to measure them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..fingers.crop import REFERENCE_DPI, Crop
from ..fingers.names import FingerName
from ..fingers.prints import PrintCrop
from ..fingers.whole_view import Unrolling, whole_view
from ..images.region import Pose
from ..records.minutiae_record import ISO_TURN, MOST_MINUTIAE, Impression, Minutia, MinutiaType
from ..runtime.contract import RIDGE_PERIOD
from .minutiae import Minutiae

_CM_AN_INCH = 2.54
_MOST_SHRINKING = 1.15  # the network bears this much, and a second tile would double the time
# The network finds the tip of a line. The standards' point is the fork of the lines around that
# tip, which lies in the middle of the one that passes before it.
_TIP_TO_FORK = RIDGE_PERIOD / 4
_ENOUGH_MINUTIAE = 30  # for a finger of full quality


@dataclass(frozen=True)
class Canvas:
    view: Pose  # of the whole finger, in which the network looks
    from_view: Callable[[np.ndarray], np.ndarray]
    size: tuple[int, int]
    dpi: float
    impression: Impression

    def minutiae(self, peaks: np.ndarray, name: FingerName | None) -> Minutiae:
        """`peaks` lie in the view, the likeliest first."""
        forks = peaks["place"] - _TIP_TO_FORK * peaks["direction"]
        places, tips = (self.from_view(np.c_[z.real, z.imag]) for z in (forks, peaks["place"]))
        rightwards, downwards = (tips - places).T
        # In ISO's steps, so that a record gives back the very same minutiae.
        steps = np.rint(np.arctan2(-downwards, rightwards) * ISO_TURN / (2 * np.pi)) % ISO_TURN
        places, qualities = np.rint(places).astype(int), np.ceil(100 * peaks["chance"]).astype(int)
        kept = np.flatnonzero(((places >= 0) & (places < self.size)).all(1))[:MOST_MINUTIAE]
        columns = (*places.T, steps * 360 / ISO_TURN, peaks["fork"] > 0, qualities)
        points = tuple(
            Minutia(x, y, angle, MinutiaType.BIFURCATION if forked else MinutiaType.ENDING, quality)
            for x, y, angle, forked, quality in zip(
                *(x[kept].tolist() for x in columns), strict=True
            )
        )
        # From left to right, since some builds of Bozorth3 take that order for granted.
        points = tuple(sorted(points))
        quality = max(round(qualities[kept[:_ENOUGH_MINUTIAE]].sum() / _ENOUGH_MINUTIAE), 1)
        resolution = round(self.dpi / _CM_AN_INCH)
        return Minutiae(points, self.size, (resolution,) * 2, name, self.impression, quality)


def canvas_of(crop: Crop) -> Canvas:
    if isinstance(crop, PrintCrop):
        return _own_pixels(crop)
    unrolling = Unrolling.of(crop)
    return Canvas(unrolling.view, unrolling.to_print, unrolling.size, REFERENCE_DPI, "contactless")


def _own_pixels(crop: PrintCrop) -> Canvas:
    """Those of the one image, where a record holds several. A mirrored one is turned back."""
    view, corner, size = whole_view(crop, _MOST_SHRINKING), (0, 0), crop.frame_size
    impression: Impression = "plain"
    if crop.scan and crop.scan.panel:
        image, left, top = crop.scan.panel
        corner, size = (left, top), (image.pixels.shape[1], image.pixels.shape[0])
        impression = "contactless" if image.contactless else "rolled" if image.rolled else "plain"

    def from_view(points: np.ndarray) -> np.ndarray:
        places = view.to_frame(points) - corner
        return places * (-1, 1) + (size[0] - 1, 0) if crop.mirrored else places

    return Canvas(view, from_view, size, crop.scan.dpi if crop.scan else REFERENCE_DPI, impression)
