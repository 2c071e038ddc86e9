"""What the API does, apart from HTTP. It holds a capture's crops only until that ends."""

import secrets
import threading
import time
from base64 import b64encode
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from starlette.exceptions import HTTPException

from ..assessor import Assessor
from ..capture import Capture
from ..errors import ExistingIdError
from ..fingers.names import Hand
from ..gallery import Gallery
from ..images import read_frame
from ..images.formats import UPLOAD_FORMATS, checked_formats
from ..images.frame import Frame
from ..matching.template import Template
from ..results import Assessment, Feedback

TEXTS = {hint.value: hint.text for hint in Feedback} | {
    "STARTING": "Starting the camera",
    "NO_CAMERA": "The camera cannot be used",
    "NO_SERVER": "The device does not answer",
    "CAPTURED": "Captured",
    "TIMED_OUT": "No capture",
    "QUALITY": "Quality",
    "AGAIN": "Start again",
    "NAME": "Name or id",
    "ENROL": "Enrol",
    "ENROLLED": "Enrolled",
    "ALREADY_ENROLLED": "This finger is also enrolled as",
    "IDENTIFY": "Identify",
    "IDENTIFIED": "Identified",
    "UNKNOWN": "Not recognised",
}
_MOST_PIXELS = 64_000_000
_MOST_SESSIONS = 32
_IDLE_SECONDS, _DECIDING_SECONDS = 10, 120  # while capturing, and then to enrol or identify

Json = dict[str, Any]


@dataclass
class _Session:
    capture: Capture | None  # None once it has ended
    expires: float
    templates: list[Template] = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)


class Kiosk:
    def __init__(
        self,
        assessor: Assessor,
        gallery: Gallery | None = None,
        fingers: int = 1,
        hand: Hand | None = None,
        texts: dict[str, str] | None = None,
        more_formats: Collection[str] = (),
    ) -> None:
        self._formats = (*UPLOAD_FORMATS, *checked_formats(more_formats))
        self.threads = assessor.threads
        self._assessor, self._gallery = assessor, gallery
        self._fingers, self._hand, self._texts = fingers, hand, TEXTS | (texts or {})
        self._sessions: dict[str, _Session] = {}
        self._lock = threading.Lock()

    def info(self) -> Json:
        return {
            "model_id": self._assessor.model_id,
            "threshold": self._assessor.threshold,
            "fingers": self._fingers,
            "gallery": self._gallery is not None,
            "texts": self._texts,
        }

    def assess(self, image: bytes) -> Json:
        return _with_maps(self._assessor.assess(self._frame(image)))

    def start_capture(self) -> Json:
        texts = {hint: self._texts[hint.value] for hint in Feedback}
        capture = Capture(self._assessor, self._fingers, hand=self._hand, texts=texts)
        with self._lock:
            if len(self._sessions) >= _MOST_SESSIONS:
                raise HTTPException(503, "too many captures are open", {"Retry-After": "5"})
            name = secrets.token_urlsafe(16)
            self._sessions[name] = _Session(capture, time.monotonic() + _IDLE_SECONDS)
        return {"capture": name}

    def add_frame(self, name: str, image: bytes) -> Json:
        session, frame = self._session(name), self._frame(image)
        with session.lock:
            if session.capture is None:
                raise HTTPException(409, "this capture has ended")
            state = session.capture.update(frame, timestamp=time.monotonic())
            session.expires = time.monotonic() + (
                _DECIDING_SECONDS if state.done else _IDLE_SECONDS
            )
            if state.ended:
                session.capture = None
                if state.done and self._gallery is not None:
                    session.templates = [self._gallery.matcher.template(x) for x in state.best]
                else:
                    self.end_capture(name)
        return state.to_dict() | {"assessment": _with_maps(state.assessment)}

    def end_capture(self, name: str) -> Json:
        with self._lock:
            self._sessions.pop(name, None)
        return {}

    def forget_idle(self) -> None:
        with self._lock:
            now = time.monotonic()
            self._sessions = {k: each for k, each in self._sessions.items() if each.expires > now}

    def enrol(self, person: str, append: bool, capture: str | None, image: bytes) -> Json:
        gallery = self._open_gallery()
        fingers = self._captured(capture) or self._assessor.assess(self._frame(image)).fingers
        try:
            done = gallery.enroll(person, fingers, append=append, allow_duplicates=True)
        except ExistingIdError:
            raise HTTPException(409, "this id is already enrolled") from None
        self.end_capture(capture or "")
        return {
            "id": person,
            "templates": done.added,
            "also_enrolled_as": [x.id for x in done.duplicates],
        }

    def identify(self, capture: str | None, image: bytes) -> Json:
        gallery = self._open_gallery()
        hits = gallery.search(
            self._captured(capture) or gallery.matcher.templates(self._frame(image))
        )
        # Ids that do not match, and their scores, are not a stranger's business.
        return {"matches": [asdict(hit) for hit in hits if hit.is_match]}

    def _open_gallery(self) -> Gallery:
        if self._gallery is None:
            raise HTTPException(404, "this server was started without a gallery")
        return self._gallery

    def _session(self, name: str) -> _Session:
        if (session := self._sessions.get(name)) is None:
            raise HTTPException(404, "there is no such capture, or it has expired")
        return session

    def _frame(self, image: bytes) -> Frame:
        return read_frame(image, most_pixels=_MOST_PIXELS, formats=self._formats)

    def _captured(self, name: str | None) -> list[Template] | None:
        if name is not None and not self._session(name).templates:
            raise HTTPException(409, "this capture is not done")
        return None if name is None else self._session(name).templates


def _with_maps(result: Assessment) -> Json:
    described = result.to_dict()
    for entry, finger in zip(described["fingers"], result.fingers, strict=True):
        entry["map"] = b64encode((255 * finger.quality_map).astype(np.uint8).tobytes()).decode()
        entry["crop_to_image"] = finger.crop_to_image.round(4).tolist()
    return described
