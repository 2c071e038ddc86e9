"""What the API does, apart from HTTP."""

import time
from base64 import b64encode
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Any, Literal, get_args

import numpy as np

from ..assessor import Assessor
from ..capture import Capture
from ..capture.capture import TEXTS as CAPTURE_TEXTS
from ..errors import ArgumentError, NoFingerError, UnknownIdError, check_choice
from ..fingers.names import FingerName, Hand, finger_names
from ..gallery import Gallery
from ..images import read_frame
from ..images.formats import UPLOAD_FORMATS, checked_formats
from ..images.frame import Frame
from ..matcher import Match, Matcher
from ..results import Assessment, Finger
from .refusals import Refusal
from .settings import Settings
from .texts import TEXTS
from .visit import Stage, Visit
from .visits import Visits, no_capture

_MOST_PIXELS = 64_000_000
_IDLE_SECONDS = 10
_TEN_FINGERS: tuple[tuple[int, Hand], ...] = ((4, "right"), (4, "left"), (2, "thumbs"))
_UNFINISHED = (Stage.WAITING, Stage.CAPTURING, Stage.STEP_DONE, Stage.STEP_REPEATED)

Json = dict[str, Any]
Purpose = Literal["match", "enroll", "ten_fingers"]
Source = str | bytes  # a capture's name, or an image


class Kiosk:
    def __init__(
        self,
        assessor: Assessor,
        gallery: Gallery | None,
        settings: Settings,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.threads, self.texts = assessor.threads, TEXTS | dict(settings.texts)
        self.visits = Visits(clock, max(_IDLE_SECONDS, settings.linger))
        self._assessor, self._gallery, self._settings = assessor, gallery, settings
        self._matcher, self._clock = Matcher(assessor.runtime), clock
        self._formats = (*UPLOAD_FORMATS, *checked_formats(settings.more_formats))

    def info(self) -> Json:
        return {
            "model_id": self._assessor.model_id,
            "threshold": self._assessor.threshold,
            "enrolment_threshold": self._assessor.enrolment_threshold,
            "fingers": self._settings.fingers,
            "hand": self._settings.hand,
            "linger": self._settings.linger,
            "gallery": self._gallery is not None,
            "texts": self.texts,
        }

    def check_gallery(self) -> None:
        """Raises `GalleryError` if it cannot be read."""
        if self._gallery is not None:
            len(self._gallery)

    def assess(self, image: bytes) -> Json:
        return _with_maps(self._assessor.assess(self._frame(image)))

    def start_capture(self, purpose: str, missing: Collection[str]) -> Json:
        check_choice("purpose", purpose, get_args(Purpose))
        for name in missing:
            check_choice("a missing finger", name, [each.value for each in FingerName])
        settings, absent = self._settings, set(map(FingerName, missing))
        wanted = _TEN_FINGERS if purpose == "ten_fingers" else [(settings.fingers, settings.hand)]
        steps = [
            self._capture(count, hand, absent, for_enrolment=purpose != "match")
            for count, hand in wanted
            if not absent.issuperset(finger_names(count, hand, mirrored=False))
        ]
        if not steps:
            raise ArgumentError("all the fingers are missing")
        visit = Visit(steps, self._matcher, settings.linger, self._clock(), purpose != "match")
        return {"capture": self.visits.add(visit)}

    def add_frame(self, name: str, image: bytes) -> Json:
        with self.visits.using(name) as (visit, now):
            state = visit.update(self._frame(image), now)
        if state.stage is Stage.OVER:
            self.visits.remove(name)
        return state.capture.to_dict() | {
            "assessment": _with_maps(state.capture.assessment),
            "stage": state.stage.value,
            "step": state.step,
            "steps": state.steps,
            "prompt": state.prompt,
            "expires_in": state.expires_in,
        }

    def keep_capture(self, name: str) -> Json:
        self._captured(name)
        return {}

    def end_capture(self, name: str) -> Json:
        self.visits.remove(name)
        return {}

    def enrol(self, person: str, source: Source, append: bool, allow_duplicates: bool) -> Json:
        gallery, fingers = self._open_gallery(), self._fingers(source)
        done = gallery.enroll(person, fingers, append=append, allow_duplicates=allow_duplicates)
        if isinstance(source, str):
            with suppress(Refusal), self.visits.using(source) as (visit, _):
                visit.spend()
        others = [hit.id for hit in done.duplicates]
        return {"id": person, "templates": done.added, "also_enrolled_as": others}

    def identify(self, source: Source) -> Json:
        hits = self._open_gallery().search(self._fingers(source))
        self._check_still_there(source)
        # Ids that do not match, and their scores, are not a stranger's business.
        return {"matches": [asdict(hit) for hit in hits if hit.is_match]}

    def verify(self, person: str, source: Source) -> Json:
        """An unknown id is answered as a wrong finger is, so that ids cannot be tried out."""
        try:
            match = self._open_gallery().verify(person, self._fingers(source))
        except UnknownIdError:
            match = Match(0, False)
        self._check_still_there(source)
        score = match.score if match.is_match else None
        return {"id": person, "is_match": match.is_match, "score": score}

    def list_ids(self) -> Json:
        counts = self._open_gallery().counts()
        return {"ids": [{"id": person, "templates": count} for person, count in counts.items()]}

    def remove(self, person: str) -> Json:
        return {"id": person, "templates": self._open_gallery().remove(person)}

    def _capture(
        self, count: int, hand: Hand | None, missing: set[FingerName], for_enrolment: bool
    ) -> Capture:
        settings = self._settings
        return Capture(
            self._assessor,
            count,
            hand=hand,
            texts={key: text for key, text in settings.texts.items() if key in CAPTURE_TEXTS},
            kind=settings.kind,
            for_enrolment=for_enrolment,
            missing=missing,
            veto=settings.veto,
        )

    def _open_gallery(self) -> Gallery:
        if self._gallery is None:
            raise Refusal(404, "no_gallery", "this server was started without a gallery")
        return self._gallery

    def _frame(self, image: bytes) -> Frame:
        return read_frame(image, most_pixels=_MOST_PIXELS, formats=self._formats)

    def _fingers(self, source: Source) -> Sequence[Finger]:
        if isinstance(source, str):
            return self._captured(source)
        frame, veto = self._frame(source), self._settings.veto
        result = self._assessor.assess(frame)
        if not result.fingers:
            raise NoFingerError(f"no finger was found. {result.feedback[0].text}")
        if veto and veto(frame.rgb(), result.fingers):  # or an upload would be a way round it
            raise Refusal(422, "vetoed", "the image was refused")
        return result.fingers

    def _captured(self, name: str) -> Sequence[Finger]:
        with self.visits.using(name) as (visit, now):
            if fingers := visit.keep(now):
                return fingers
            if visit.stage(now) in _UNFINISHED:
                raise Refusal(409, "not_captured", "this capture is not done")
        raise no_capture()

    def _check_still_there(self, source: Source) -> None:
        """An answer that comes after its visitor has gone would be shown to the next one."""
        if isinstance(source, str):
            self._captured(source)


def _with_maps(result: Assessment) -> Json:
    described = result.to_dict()
    for entry, finger in zip(described["fingers"], result.fingers, strict=True):
        entry["map"] = b64encode((255 * finger.quality_map).astype(np.uint8).tobytes()).decode()
        entry["crop_to_image"] = finger.crop_to_image.round(4).tolist()
    return described
