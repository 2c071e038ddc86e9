"""Tells a person what to change, and takes the picture when it is good."""

import math
import threading
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any, get_args

from ..assessor import Assessor
from ..errors import ArgumentError, check_choice, check_count
from ..fingers.hints import KindHint
from ..fingers.names import FingerName, Hand, finger_names
from ..images import Color, ImageLike
from ..matcher import Matcher, describe
from ..matching.ridges import read_ridges
from ..results import Assessment, Feedback, Finger
from .captured import CapturedFinger
from .guidance import Guidance
from .hand import Sighting, wanted_fingers
from .tracking import Track

_FRAME_SECONDS = 1 / 30
_MOST_FINGERS = 4
_SAME_FINGER_FMR = 1e-3


@dataclass(frozen=True, eq=False)
class CaptureState:
    done: bool
    timed_out: bool
    feedback: tuple[Feedback, ...]  # one hint; none when done, and the reason when timed out
    text: str  # the hint in words
    progress: float  # of the hold, from 0 to 1
    best: tuple[CapturedFinger, ...]  # from left to right, as seen with the fingers pointing up
    assessment: Assessment  # of the latest frame

    @property
    def ended(self) -> bool:
        return self.done or self.timed_out

    def to_dict(self) -> dict[str, Any]:
        """Ready for JSON. It holds no pixels."""
        return {
            "done": self.done,
            "timed_out": self.timed_out,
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
        texts: Mapping[Feedback, str] | None = None,
    ) -> None:
        """`hold` is the seconds for which every finger must be acceptable and still."""
        if not isinstance(assessor, Assessor | None):
            raise ArgumentError(f"Capture takes an Assessor, not {type(assessor).__name__}")
        if hand is not None:
            check_choice("hand", hand, get_args(Hand))
        for name, seconds in (("hold", hold), ("timeout", 0 if timeout is None else timeout)):
            if not (isinstance(seconds, Real) and seconds >= 0):
                raise ArgumentError(f"{name} is a number of seconds, not {seconds!r}")
        for hint in texts or ():
            check_choice("a key of texts", hint, [each.value for each in Feedback])
        self._assessor = assessor or Assessor()
        self._count, self._hand = check_count("fingers", fingers, _MOST_FINGERS), hand
        self._hold, self._timeout = hold, math.inf if timeout is None else timeout
        self._texts = {Feedback(hint): text for hint, text in (texts or {}).items()}
        self._matcher = Matcher(self._assessor.runtime)
        self._lock = threading.Lock()
        self.reset()

    def reset(self) -> None:
        """Forgets everything, for the next person."""
        with self._lock:
            self._guidance, self._kept = Guidance(), list[Sighting]()
            self._track: Track | None = None
            self._ending: CaptureState | None = None
            self._started: float | None = None
            self._now = -_FRAME_SECONDS

    def update(
        self,
        frame: ImageLike,
        *,
        color: Color | None = None,
        kind: KindHint = "auto",
        dpi: float | None = None,
        mirrored: bool = False,
        timestamp: float | None = None,
    ) -> CaptureState:
        """`timestamp` is in seconds, by any clock. Without it, frames count as 30 a second."""
        with self._lock:
            if self._ending:
                return self._ending
            now = self._checked_time(timestamp)
            result = self._assessor.assess(
                frame, color=color, kind=kind, dpi=dpi, mirrored=mirrored
            )
            self._now, self._started = now, now if self._started is None else self._started
            seen = [Sighting(finger, now) for finger in result.fingers]
            fingers, fault = self._follow(seen, result, now)
            hint = self._guidance.update(fault or Feedback.HOLD_STILL, now)

            done = bool(fingers and self._track and self._track.is_ready(now, self._hold))
            timed_out = not done and now - self._started >= self._timeout
            if self._track:
                # Only fingers of a single frame are sure to be one person's without a check.
                self._kept = self._track.best_frame
                if done:
                    self._kept = self._confirmed(self._track.best_each, fingers)
            hint = self._guidance.commonest() if timed_out else hint
            state = CaptureState(
                done,
                timed_out,
                feedback=() if done else (hint,),
                text="" if done else self._texts.get(hint, hint.text),
                progress=1 if done else self._track.progress(self._hold) if self._track else 0,
                best=_named(self._kept, self._hand),
                assessment=result,
            )
            if state.ended:
                self._ending, self._track, self._kept = state, None, []
            return state

    def _checked_time(self, timestamp: float | None) -> float:
        if timestamp is None:
            return self._now + _FRAME_SECONDS
        if not (isinstance(timestamp, Real) and math.isfinite(timestamp)):
            raise ArgumentError(f"timestamp is a number of seconds, not {timestamp!r}")
        if self._started is not None and timestamp < self._now:
            raise ArgumentError(f"timestamp went back from {self._now} to {timestamp}: call reset")
        return float(timestamp)

    def _follow(
        self, seen: list[Sighting], result: Assessment, now: float
    ) -> tuple[list[Sighting], Feedback | None]:
        """The wanted fingers if the frame shows them, and what is wrong with it, if anything."""
        fingers = wanted_fingers(seen, self._count) if seen else result.feedback[-1]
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
        worst = min((each.finger for each in fingers), key=lambda finger: finger.score)
        return fingers, next(iter(worst.feedback), None)

    def _confirmed(self, best: list[Sighting], latest: list[Sighting]) -> list[Sighting]:
        """Position cannot tell one hand from another put in its place, but ridges can."""
        matcher, threshold = self._matcher, self._matcher.threshold(_SAME_FINGER_FMR)

        def same_finger(first: Sighting, second: Sighting) -> bool:
            both = read_ridges(matcher.runtime, [first.finger.source, second.finger.source])
            templates = [describe(each, matcher.model_id) for each in both if each.evidence]
            return len(templates) == 2 and matcher.scorer.score(*templates) >= threshold

        return [
            old if old.timestamp == new.timestamp or same_finger(old, new) else new
            for old, new in zip(best, latest, strict=True)
        ]


def _named(sightings: list[Sighting], hand: Hand | None) -> tuple[CapturedFinger, ...]:
    mirrored = any(each.finger.source.mirrored for each in sightings)
    return tuple(map(_captured, sightings, finger_names(len(sightings), hand, mirrored)))


def _captured(sighting: Sighting, name: FingerName | None) -> CapturedFinger:
    values = {each.name: getattr(sighting.finger, each.name) for each in fields(Finger)}
    source = copy(sighting.finger.source)
    values["source"], values["name"], source.name = source, name, name
    return CapturedFinger(**values, timestamp=sighting.timestamp)
