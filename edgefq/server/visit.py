"""One person's turn before a camera, from the empty view before it to the empty view after."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum

from ..capture import Capture, CaptureState
from ..capture.capture import SAME_FINGER_FMR
from ..capture.captured import CapturedFinger
from ..errors import NoFingerError
from ..images.frame import Frame
from ..matcher import DEFAULT_FMR, Matcher
from ..matching.template import Template
from ..results import Assessment, Finger
from .view import View, has_readable_finger

_DOUBT = 0.3  # seconds for which a poor picture may fail to show the visitor's finger


class Stage(str, Enum):
    WAITING = "waiting"  # for a hand; no time-out runs
    CAPTURING = "capturing"
    STEP_DONE = "step_done"  # the next step starts once the hand has gone
    STEP_REPEATED = "step_repeated"  # an earlier step has these fingers, so this one starts again
    CAPTURED = "captured"  # the only stage at which the fingers can be used
    FAILED = "failed"  # timed out or vetoed
    LEAVING = "leaving"  # all is forgotten, but a hand is still in view
    OVER = "over"


@dataclass(frozen=True)
class VisitState:
    stage: Stage
    capture: CaptureState  # `best` has the fingers of all steps once they are captured
    step: int  # from 1
    steps: int
    prompt: str
    expires_in: float | None  # seconds, unless the visitor is seen or heard from


class Visit:
    """Times are seconds by any one clock. Callers must take turns."""

    def __init__(
        self, steps: Sequence[Capture], matcher: Matcher, linger: float, now: float, claimed: bool
    ) -> None:
        """A `claimed` visit was asked for by someone, so it does not wait for the next person."""
        self._steps, self._step, self._matcher, self._linger = steps, 0, matcher, linger
        self._patience = 2 * linger if claimed else math.inf  # before a hand, and between steps
        self._stage, self._deadline, self._view = Stage.WAITING, now + self._patience, View(now)
        self._fingers: list[CapturedFinger] = []
        self._templates: list[Template] = []
        self._ending: CaptureState | None = None
        self._doubted_since: float | None = None
        self._was_readable = False

    def update(self, frame: Frame, now: float) -> VisitState:
        self._expire(now)
        capture = self._steps[self._step]
        if self._stage in (Stage.WAITING, Stage.CAPTURING):
            state = self._capture(capture, frame, now)
        else:
            self._view.update(result := capture.assess(frame), now)
            self._watch(result, now)
            state = replace(self._ending, assessment=result) if self._ending else _idle(result)
        left = None if self._deadline == math.inf else round(self._deadline - now, 2)
        prompt = self._steps[self._step].prompt
        return VisitState(self._stage, state, self._step + 1, len(self._steps), prompt, left)

    def stage(self, now: float) -> Stage:
        self._expire(now)
        return self._stage

    def keep(self, now: float) -> tuple[Finger, ...]:
        """The visitor is still there. Gives their fingers, if those are captured and unspent."""
        if self.stage(now) is Stage.CAPTURED:
            self._deadline = now + self._linger
            return tuple(self._fingers)
        return ()

    def spend(self) -> None:
        """The fingers cannot be used again, but still tell this visitor from the next."""
        self._fingers = []

    def _capture(self, capture: Capture, frame: Frame, now: float) -> CaptureState:
        state = capture.update(frame, timestamp=now)
        if self._has_arrived(state.assessment, now) or (
            state.timed_out and self._stage is Stage.WAITING
        ):
            capture.reset()  # so that the whole time-out is the visitor's
            return replace(state, timed_out=False)
        if state.done:
            return self._finish_step(capture, state, now)
        return self._end(Stage.FAILED, state, now) if state.ended else state

    def _has_arrived(self, result: Assessment, now: float) -> bool:
        """At the first tip, and again at the first readable one, in case that was background."""
        self._view.update(result, now)
        if self._view.has_been_empty:
            self._stage = Stage.WAITING
        if not result.fingers:
            return False
        self._deadline, readable = now + self._patience, has_readable_finger(result)
        if self._stage is Stage.CAPTURING and (self._was_readable or not readable):
            return False
        self._stage, self._view, self._was_readable = Stage.CAPTURING, View(now), readable
        return True

    def _finish_step(self, capture: Capture, state: CaptureState, now: float) -> CaptureState:
        capture.reset()
        templates = list(self._readable(state.best))
        if self._are_known(templates, DEFAULT_FMR):
            self._stage = Stage.STEP_REPEATED
            return _idle(state.assessment)
        self._fingers += state.best
        self._templates += templates
        if self._step + 1 < len(self._steps):
            self._stage, self._step = Stage.STEP_DONE, self._step + 1
            return _idle(state.assessment)
        return self._end(Stage.CAPTURED, replace(state, best=tuple(self._fingers)), now)

    def _end(self, stage: Stage, state: CaptureState, now: float) -> CaptureState:
        self._stage, self._ending, self._deadline = stage, state, now + self._linger
        return state

    def _watch(self, result: Assessment, now: float) -> None:
        if self._stage in (Stage.CAPTURED, Stage.FAILED) and self._is_another(result, now):
            self._forget()
        if self._view.is_free and self._stage is Stage.LEAVING:
            self._stage = Stage.OVER
        elif self._view.is_free and self._stage in (Stage.STEP_DONE, Stage.STEP_REPEATED):
            self._stage = Stage.WAITING

    def _is_another(self, result: Assessment, now: float) -> bool:
        """Only ridges show that a finger is the visitor's. One that has just come is suspect."""
        clear = [x for x in result.fingers if x.acceptable and self._stage is Stage.CAPTURED]
        templates = list(self._readable(clear))
        if self._are_known(templates, SAME_FINGER_FMR):
            self._view, self._deadline = View(now), now + self._linger
        elif templates or (result.fingers and self._view.has_been_empty):
            self._doubted_since = now if self._doubted_since is None else self._doubted_since
            return any(x.enrollable for x in clear) or now - self._doubted_since >= _DOUBT
        self._doubted_since = None
        return False

    def _readable(self, fingers: Sequence[Finger]) -> Iterator[Template]:
        for finger in fingers:
            with suppress(NoFingerError):
                yield self._matcher.template(finger)

    def _are_known(self, templates: list[Template], fmr: float) -> bool:
        """Whether any is a captured finger. `fmr` is for all the comparisons together."""
        pairs = [(new.named(None), old) for new in templates for old in self._templates]
        return any(self._matcher.compare(*x, fmr=fmr / len(pairs)).is_match for x in pairs)

    def _expire(self, now: float) -> None:
        if now >= self._deadline:
            self._forget()

    def _forget(self) -> None:
        self._stage, self._deadline = Stage.LEAVING, math.inf
        self._fingers, self._templates, self._ending = [], [], None
        for capture in self._steps:
            capture.reset()


def _idle(result: Assessment) -> CaptureState:
    return CaptureState(False, False, (), "", 0, (), result)
