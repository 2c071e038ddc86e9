"""From measurements to what the person should change, most useful first."""

from collections.abc import Iterable

import numpy as np

from ..fingers.crop import RIDGES_ACROSS_A_FINGER
from ..images.frame import Frame
from ..results import Feedback, Measures

_LEAST_WIDTH = 4.2 * RIDGES_ACROSS_A_FINGER  # cameras lose ridges under about four pixels apart
_DARK = 0.25
_GLARE = 0.2
_BLURRED_EDGE = 0.03
_CUT_OFF = 0.25
_FILLS_FRAME = 0.9  # of the frame's shorter side
_VISIBLE_CLARITY = 0.35
_FAINT_INK, _HEAVY_INK = 0.2, 0.75
_SMALL_PRINT = 0.35  # of a crop


def advise_photo(
    measures: Measures, clarity: float, frame_size: tuple[int, int]
) -> tuple[Feedback, ...]:
    """For a finger that is not acceptable, so never empty."""
    cut_off = (measures.cut_off or 0) > _CUT_OFF
    too_close = cut_off and measures.width > _FILLS_FRAME * min(frame_size)
    faults = {
        Feedback.TOO_DARK: measures.brightness < _DARK,
        Feedback.MOVE_CLOSER: measures.width < _LEAST_WIDTH,
        Feedback.MOVE_BACK: too_close,
        Feedback.CUT_OFF: cut_off and not too_close,
        Feedback.BLURRY: (measures.edge_blur or 0) > _BLURRED_EDGE,
        Feedback.GLARE: (measures.glare or 0) > _GLARE,
        Feedback.NO_RIDGES: clarity < _VISIBLE_CLARITY,
    }
    return _present(faults) or (Feedback.NO_RIDGES,)


def advise_print(measures: Measures, clarity: float, area: float) -> tuple[Feedback, ...]:
    """For a print that is not acceptable, so never empty. `area` is its share of the crop."""
    ink = measures.ink or 0
    faults = {
        Feedback.PRESS_FIRMER: ink < _FAINT_INK,
        Feedback.PRESS_LIGHTER: ink > _HEAVY_INK,
        Feedback.LAY_FLAT: area < _SMALL_PRINT,
        Feedback.NO_RIDGES: clarity < _VISIBLE_CLARITY,
    }
    return _present(faults) or (Feedback.LAY_FLAT,)


def advise_empty(frame: Frame) -> tuple[Feedback, ...]:
    """For a photo in which no finger was found; the light may be why."""
    darkest, brightest = np.percentile(frame.rgb_resized((40, 40)), [5, 95]) / 255
    return _present(
        {
            Feedback.NO_FINGER: True,
            Feedback.TOO_DARK: brightest < _DARK / 2,
            Feedback.GLARE: darkest > 0.95,
        }
    )


def merged(advice: Iterable[tuple[Feedback, ...]]) -> tuple[Feedback, ...]:
    return tuple(dict.fromkeys(hint for hints in advice for hint in hints))


def _present(faults: dict[Feedback, bool]) -> tuple[Feedback, ...]:
    return tuple(hint for hint, present in faults.items() if present)
