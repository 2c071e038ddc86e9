"""Tells a person what to change, and takes the picture when it is good."""

import math
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any, get_args

import numpy as np
from typing_extensions import Unpack

from ..assessor import Assessor
from ..errors import ArgumentError, check_choice
from ..fingers.following import TipFollower
from ..fingers.hints import HintOptions, KindHint
from ..fingers.names import FingerName, Hand
from ..fingers.pipeline import Failure
from ..images import Color, ImageLike, read_frame
from ..matcher import Matcher, describe
from ..matching.ridges import read_ridges
from ..results import Assessment, Feedback, Finger
from .captured import CapturedFinger
from .guidance import Guidance
from .hand import STRAY_SCORE, Sighting, wanted_fingers
from .request import PROMPT_TEXTS, Request
from .tracking import Track

Veto = Callable[[np.ndarray, Sequence[Finger]], object]  # given RGB and its fingers; true refuses

TEXTS = {hint.value: hint.text for hint in Feedback} | PROMPT_TEXTS
SAME_FINGER_FMR = 1e-3
_FRAME_SECONDS = 1 / 30


@dataclass(frozen=True, eq=False)
class CaptureState:
    done: bool
    timed_out: bool
    feedback: tuple[Feedback, ...]  # one hint; none when done, and the reason when it failed
    text: str  # the hint in words
    progress: float  # of the hold, from 0 to 1
    best: tuple[CapturedFinger, ...]  # from left to right, as seen with the fingers pointing up
    assessment: Assessment  # of the latest frame
    vetoed: bool = False

    @property
    def ended(self) -> bool:
        return self.done or self.timed_out or self.vetoed

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON. It holds no pixels."""
        return {
            "done": self.done,
            "timed_out": self.timed_out,
            "vetoed": self.vetoed,
            "feedback": [hint.value for hint in self.feedback],
            "text": self.text,
            "progress": round(self.progress, 2),
            "best": [finger.to_dict() for finger in self.best],
            "assessment": self.assessment.to_dict(),
        }


class Capture:
    """For one camera. Once it has ended, `update` gives the same state until `reset`."""

    def __init__(
        self,
        assessor: Assessor | None = None,
        fingers: int = 1,
        *,
        hand: Hand | None = None,
        hold: float = 0.4,
        timeout: float | None = 30,
        texts: Mapping[str, str] | Mapping[Feedback, str] | None = None,
        kind: KindHint = "photo",
        threshold: float | None = None,
        for_enrolment: bool = False,
        missing: Collection[FingerName] = (),
        veto: Veto | None = None,
    ) -> None:
        """`hold` is the seconds for which every finger must be acceptable and still."""
        if not isinstance(assessor, Assessor | None):
            raise ArgumentError(f"Capture takes an Assessor, not {type(assessor).__name__}")
        if not (veto is None or callable(veto)):
            raise ArgumentError(f"veto is a function, not {type(veto).__name__}")
        check_choice("kind", kind, get_args(KindHint))
        for name, seconds in (("hold", hold), ("timeout", 0 if timeout is None else timeout)):
            if not (isinstance(seconds, Real) and seconds >= 0):
                raise ArgumentError(f"{name} is a number of seconds, not {seconds!r}")
        for key in texts or ():
            check_choice("a key of texts", key, TEXTS)
        self._assessor = assessor or Assessor()
        if threshold is not None:
            self._assessor = _with_threshold(self._assessor, threshold)
        self._request = Request(fingers, hand, missing)
        self._hold, self._timeout = hold, math.inf if timeout is None else timeout
        self._kind, self._for_enrolment, self._veto = kind, for_enrolment, veto
        translated: dict[str, str] = dict((texts or {}).items())
        self.prompt = self._request.prompt(translated)
        self._texts = TEXTS | translated | {Feedback.NO_FINGER.value: self.prompt}
        self._matcher = Matcher(self._assessor.runtime)
        self._lock = threading.Lock()
        self.reset()

    def reset(self) -> None:
        """Forgets everything, for the next person."""
        with self._lock:
            self._guidance, self._kept = Guidance(), list[Sighting]()
            self._track: Track | None = None
            self._follower = TipFollower()
            self._ending: CaptureState | None = None
            self._started: float | None = None
            self._now = -_FRAME_SECONDS

    def update(
        self,
        frame: ImageLike,
        *,
        color: Color | None = None,
        kind: KindHint | None = None,
        dpi: float | None = None,
        mirrored: bool = False,
        timestamp: float | None = None,
    ) -> CaptureState:
        """`timestamp` is in seconds, by any clock. Without it, frames count as 30 a second."""
        with self._lock:
            if self._ending:
                return self._ending
            now, frame = self._checked_time(timestamp), read_frame(frame, color)
            hints = HintOptions(kind=kind or self._kind, dpi=dpi, mirrored=mirrored)
            result = self._assess(frame, hints, self._follower)
            self._now, self._started = now, now if self._started is None else self._started
            fingers, fault = self._follow(result, now)
            hint = self._guidance.update(fault or Feedback.HOLD_STILL, now)

            if not (fingers and self._track and self._track.is_ready(now, self._hold)):
                state = self._unfinished(result, hint, now - self._started >= self._timeout)
            elif self._veto and self._veto(frame.rgb(), [each.finger for each in fingers]):
                hint = Feedback.VETOED
                state = CaptureState(False, False, (hint,), self._texts[hint], 0, (), result, True)
            else:
                best = self._named(self._confirmed(self._track.best_each, fingers))
                state = CaptureState(True, False, (), "", 1, best, result)
            if state.ended:
                self._ending, self._track, self._kept = state, None, []
                self._follower = TipFollower()  # it holds a thumbnail
            return state

    def assess(self, frame: ImageLike, **hints: Unpack[HintOptions]) -> Assessment:
        """A frame as this capture sees it: where it takes photos, a contact print is no finger."""
        return self._assess(frame, hints, None)

    def _assess(
        self, frame: ImageLike, hints: HintOptions, follower: TipFollower | None
    ) -> Assessment:
        kind = hints.get("kind", self._kind)
        # Told that it is a photo, the assessor would not look for a print.
        hints["kind"] = "auto" if kind == "photo" else kind
        result = self._assessor.assess_in_video(frame, follower, **hints)
        return _without_prints(result) if (kind, result.kind) == ("photo", "contact") else result

    def _unfinished(self, result: Assessment, hint: Feedback, timed_out: bool) -> CaptureState:
        if self._track:
            # Only fingers of a single frame are sure to be one person's without a check.
            self._kept = self._track.best_frame
        hint = self._guidance.commonest() if timed_out else hint
        progress = self._track.progress(self._hold) if self._track else 0
        best = self._named(self._kept)
        return CaptureState(False, timed_out, (hint,), self._texts[hint], progress, best, result)

    def _checked_time(self, timestamp: float | None) -> float:
        if timestamp is None:
            return self._now + _FRAME_SECONDS
        if not (isinstance(timestamp, Real) and math.isfinite(timestamp)):
            raise ArgumentError(f"timestamp is a number of seconds, not {timestamp!r}")
        if self._started is not None and timestamp < self._now:
            raise ArgumentError(f"timestamp went back from {self._now} to {timestamp}: call reset")
        return float(timestamp)

    def _follow(self, result: Assessment, now: float) -> tuple[list[Sighting], Feedback | None]:
        """The wanted fingers if the frame shows them, and what is wrong with it, if anything."""
        seen = [Sighting(finger, now, self._for_enrolment) for finger in result.fingers]
        fingers = wanted_fingers(seen, self._request) if seen else _reason_for_none(result)
        if isinstance(fingers, Feedback):
            if self._track:
                self._track.miss(now)
                self._track = None if self._track.is_lost(now) else self._track
            # Fingers that are too dark, near or far to count need that put right first.
            too_few = fingers is Feedback.SHOW_ALL_FINGERS and result.feedback
            return [], result.feedback[0] if too_few else fingers
        if not (self._track and self._track.continues(fingers)):
            self._track = Track(fingers)
        self._track.add(fingers)
        return fingers, next(iter(min(fingers, key=lambda each: each.rank).hints), None)

    def _confirmed(self, best: list[Sighting], latest: list[Sighting]) -> list[Sighting]:
        """Position cannot tell one hand from another put in its place, but ridges can."""
        matcher, threshold = self._matcher, self._matcher.threshold(SAME_FINGER_FMR)

        def same_finger(first: Sighting, second: Sighting) -> bool:
            both = read_ridges(matcher.runtime, [first.finger.source, second.finger.source])
            templates = [describe(each, matcher.model_id) for each in both if each.evidence]
            return len(templates) == 2 and matcher.scorer.score(*templates) >= threshold

        return [
            old if old.timestamp == new.timestamp or same_finger(old, new) else new
            for old, new in zip(best, latest, strict=True)
        ]

    def _named(self, sightings: list[Sighting]) -> tuple[CapturedFinger, ...]:
        mirrored = any(each.finger.source.mirrored for each in sightings)
        return tuple(map(_captured, sightings, self._request.names(mirrored)))


def _reason_for_none(result: Assessment) -> Feedback:
    """Bad light may hide a finger that is there, so asking for one would not help."""
    causes = (hint for hint in result.feedback if hint is not Feedback.NO_FINGER)
    return next(causes, Feedback.NO_FINGER)


def _with_threshold(assessor: Assessor, threshold: float) -> Assessor:
    other = Assessor(assessor.runtime, threshold=threshold)
    other.enrolment_threshold = max(assessor.enrolment_threshold, other.threshold)
    return other


def _without_prints(result: Assessment) -> Assessment:
    is_print = any(finger.score >= STRAY_SCORE for finger in result.fingers)
    hints = (Feedback.CONTACT_PRINT if is_print else Feedback.NO_FINGER,)
    return replace(
        result,
        score=None,
        acceptable=False,
        enrollable=False,
        failure=Failure.NO_FINGER,
        feedback=hints,
        enrolment_feedback=hints,
        fingers=(),
    )


def _captured(sighting: Sighting, name: FingerName | None) -> CapturedFinger:
    values = {each.name: getattr(sighting.finger, each.name) for each in fields(Finger)}
    source = copy(sighting.finger.source)
    values["source"], values["name"], source.name = source, name, name
    return CapturedFinger(**values, timestamp=sighting.timestamp)
