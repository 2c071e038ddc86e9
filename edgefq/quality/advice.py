"""From the faults that the network sees to what the person should change, most useful first."""

from collections.abc import Iterable

import numpy as np

from ..fingers.crop import RIDGES_ACROSS_A_FINGER
from ..fingers.hints import Kind
from ..images.frame import Frame
from ..results import Feedback, Measures
from .faults import Fault
from .reading import Reading

# After the first, a hint must promise this share of the ridges, and this share of the first's gain.
_LEAST_GAIN, _LEAST_RELATIVE_GAIN = 0.3, 0.6
_LEAST_WIDTH = 4.2 * RIDGES_ACROSS_A_FINGER  # cameras lose ridges under about four pixels apart
_CUT_OFF = 0.1  # of the outline
_FILLS_FRAME = 0.9  # of the frame's shorter side
_DIM = (0.3, 0.5)  # brightness at which dim light is surely a cause, and surely none
_GLARING = 0.15  # of the tip
_SOFT_OUTLINE = 0.04  # finger widths
_LIGHTS_SHARE = 0.6  # of the blame for smooth skin, where the light is bad
_DARK_FRAME, _WHITE_FRAME = 0.125, 0.95


def advise(
    kind: Kind, reading: Reading, measures: Measures, frame_size: tuple[int, int]
) -> tuple[Feedback, ...]:
    """For a finger that falls short, so never empty."""
    costs = reading.faults.tolist()
    gains = (
        _photo_gains(costs, measures, frame_size)
        if kind == "photo"
        else _print_gains(costs, reading.has_core)
    )
    best, *others = sorted(gains, key=gains.__getitem__, reverse=True)
    least = max(_LEAST_GAIN, _LEAST_RELATIVE_GAIN * gains[best])
    return (best, *(hint for hint in others if gains[hint] >= least))


def _photo_gains(
    costs: list[float], measures: Measures, frame_size: tuple[int, int]
) -> dict[Feedback, float]:
    """A crop does not show how large the finger was, or where the frame ended; the measures do."""
    costs = _reassigned(costs, measures)
    gains = {
        Feedback.TOO_DARK: costs[Fault.DARK],
        Feedback.GLARE: costs[Fault.GLARE],
        Feedback.NO_RIDGES: costs[Fault.OBSCURED],
    }
    if measures.width < _LEAST_WIDTH:
        gains[Feedback.MOVE_CLOSER] = max(costs[Fault.SOFT], 1 - measures.width / _LEAST_WIDTH)
    else:
        gains[Feedback.BLURRY] = costs[Fault.SOFT]
    if (measures.cut_off or 0) > _CUT_OFF:
        too_close = measures.width > _FILLS_FRAME * min(frame_size)
        gains[Feedback.MOVE_BACK if too_close else Feedback.CUT_OFF] = costs[Fault.PARTIAL]
    return gains


def _reassigned(costs: list[float], measures: Measures) -> list[float]:
    """In bad light a phone smooths ridges away, which in a crop looks like blur or worn skin. And
    where the outline is out of focus, neither grain nor the skin is what hides them."""
    costs = costs.copy()

    def move(share: float, sources: tuple[Fault, ...], cause: Fault) -> None:
        for source in sources:
            costs[cause] += share * costs[source]
            costs[source] *= 1 - share

    dimness = float(np.interp(measures.brightness, _DIM, (1, 0)))
    move(_LIGHTS_SHARE * dimness, (Fault.SOFT, Fault.OBSCURED), Fault.DARK)
    if (measures.glare or 0) > _GLARING:
        move(_LIGHTS_SHARE, (Fault.OBSCURED,), Fault.GLARE)
    if not dimness and (measures.edge_blur or 0) > _SOFT_OUTLINE:
        move(1, (Fault.DARK, Fault.OBSCURED), Fault.SOFT)
    return costs


def _print_gains(costs: list[float], has_core: bool) -> dict[Feedback, float]:
    pressure = max(Fault.DRY, Fault.WET, key=costs.__getitem__)  # the two remedies are opposites
    return {
        Feedback.LAY_FLAT: max(costs[Fault.PARTIAL], 0 if has_core else _LEAST_GAIN),
        Feedback.PRESS_FIRMER if pressure is Fault.DRY else Feedback.PRESS_LIGHTER: costs[pressure],
        Feedback.NO_RIDGES: costs[Fault.OBSCURED],
    }


def advise_empty(frame: Frame) -> tuple[Feedback, ...]:
    """For a photo in which no finger was found. In the dark, one may well be there."""
    darkest, brightest = np.percentile(frame.rgb_resized((40, 40)), [5, 95]) / 255
    if brightest < _DARK_FRAME:
        return Feedback.TOO_DARK, Feedback.NO_FINGER
    return (Feedback.NO_FINGER, Feedback.GLARE) if darkest > _WHITE_FRAME else (Feedback.NO_FINGER,)


def merged(advice: Iterable[tuple[Feedback, ...]]) -> tuple[Feedback, ...]:
    return tuple(dict.fromkeys(hint for hints in advice for hint in hints))
