"""What an assessment says."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np

from .fingers.crop import Crop
from .fingers.hints import Kind
from .fingers.names import FingerName
from .fingers.pipeline import Failure


class Feedback(str, Enum):
    """What the person can change."""

    NO_FINGER = "NO_FINGER"
    BLURRY = "BLURRY"
    TOO_DARK = "TOO_DARK"
    GLARE = "GLARE"
    MOVE_CLOSER = "MOVE_CLOSER"
    MOVE_BACK = "MOVE_BACK"
    CUT_OFF = "CUT_OFF"
    NO_RIDGES = "NO_RIDGES"
    PRESS_FIRMER = "PRESS_FIRMER"
    PRESS_LIGHTER = "PRESS_LIGHTER"
    LAY_FLAT = "LAY_FLAT"
    # Only a `Capture` gives these.
    HOLD_STILL = "HOLD_STILL"
    SHOW_ALL_FINGERS = "SHOW_ALL_FINGERS"
    SHOW_FEWER_FINGERS = "SHOW_FEWER_FINGERS"
    SHOW_ONE_HAND = "SHOW_ONE_HAND"
    SHOW_OTHER_HAND = "SHOW_OTHER_HAND"
    CONTACT_PRINT = "CONTACT_PRINT"
    VETOED = "VETOED"

    @property
    def text(self) -> str:
        return _TEXTS[self]


_TEXTS = {
    Feedback.NO_FINGER: "Show a fingertip",
    Feedback.BLURRY: "Hold still and let the camera focus",
    Feedback.TOO_DARK: "Find more light",
    Feedback.GLARE: "Move out of the glare",
    Feedback.MOVE_CLOSER: "Move closer",
    Feedback.MOVE_BACK: "Move back a little",
    Feedback.CUT_OFF: "Bring the whole fingertip into view",
    Feedback.NO_RIDGES: "The ridges do not show: wipe the fingertip and try again",
    Feedback.PRESS_FIRMER: "Press more firmly",
    Feedback.PRESS_LIGHTER: "Dry the finger and press more lightly",
    Feedback.LAY_FLAT: "Lay the whole pad flat in the middle",
    Feedback.HOLD_STILL: "Hold still",
    Feedback.SHOW_ALL_FINGERS: "Bring all the fingers into view",
    Feedback.SHOW_FEWER_FINGERS: "Fold away the other fingers",
    Feedback.SHOW_ONE_HAND: "Show one hand, with its fingers side by side",
    Feedback.SHOW_OTHER_HAND: "Show your other hand",
    Feedback.CONTACT_PRINT: "Show the finger itself, not a print of it",
    Feedback.VETOED: "The capture was refused",
}


@dataclass(frozen=True)
class Measures:
    """Plain measurements of light, focus and framing. The score does not depend on them."""

    width: float  # of the finger, in the input's pixels
    ridge_period: float | None  # in the input's pixels; None where no ridges could be measured
    brightness: float  # 0 to 1
    local_quality_ratio: float  # the share of the finger's blocks graded 2 or better
    glare: float | None = None  # photos: the share of the tip that is overexposed
    edge_blur: float | None = None  # photos: the width of the outline's edge, in finger widths
    cut_off: float | None = None  # photos: the share of the outline that is the frame's edge
    ink: float | None = None  # contact prints: the mean darkness, from paper at 0 to ink at 1


@dataclass(frozen=True, eq=False)
class Finger:
    """`Matcher` and `Enhancer` take one in place of an image."""

    score: int
    acceptable: bool
    enrollable: bool  # good enough to keep as the reference that later captures must match
    feedback: tuple[Feedback, ...]
    enrolment_feedback: tuple[Feedback, ...]
    measures: Measures
    name: FingerName | None
    # Kept out of the repr, so that logging a result does not log a fingerprint.
    polygon: np.ndarray = field(repr=False)  # the tip's outline as x, y in the upright input
    crop: np.ndarray = field(repr=False)  # uint8 grey, upright, at the standard ridge period
    mask: np.ndarray = field(repr=False)  # bool, the crop's size
    quality_map: np.ndarray = field(repr=False)  # 0 to 1 for each 8-pixel cell of the crop
    crop_to_image: np.ndarray = field(repr=False)  # the 2 x 3 affine map
    source: Crop = field(repr=False)  # what later stages work from; not for users

    def __post_init__(self) -> None:
        for array in (self.polygon, self.crop, self.mask, self.quality_map, self.crop_to_image):
            array.setflags(write=False)

    def to_dict(self) -> dict[str, Any]:
        measures = vars(self.measures)
        return {
            "score": self.score,
            "acceptable": self.acceptable,
            "enrollable": self.enrollable,
            "feedback": [hint.value for hint in self.feedback],
            "enrolment_feedback": [hint.value for hint in self.enrolment_feedback],
            "name": self.name and self.name.value,
            "polygon": self.polygon.astype(float).round(1).tolist(),
            "measures": {k: v if v is None else round(v, 3) for k, v in measures.items()},
        }


@dataclass(frozen=True, eq=False)
class Assessment:
    score: int | None  # the lowest among the fingers
    acceptable: bool
    enrollable: bool
    failure: Failure | None
    feedback: tuple[Feedback, ...]  # most useful first; empty when acceptable
    enrolment_feedback: tuple[Feedback, ...]  # the same, but empty only when enrollable
    fingers: tuple[Finger, ...]
    kind: Kind
    model_id: str

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON. It holds no pixels."""
        return {
            "score": self.score,
            "acceptable": self.acceptable,
            "enrollable": self.enrollable,
            "failure": self.failure and self.failure.value,
            "feedback": [hint.value for hint in self.feedback],
            "enrolment_feedback": [hint.value for hint in self.enrolment_feedback],
            "kind": self.kind,
            "fingers": [finger.to_dict() for finger in self.fingers],
            "model_id": self.model_id,
        }
