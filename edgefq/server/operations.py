"""The API's operations: how each request becomes a call of the kiosk. See openapi.yaml."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from ..errors import ArgumentError
from .guard import Role
from .kiosk import Json, Kiosk, Source
from .refusals import Refusal


@dataclass(frozen=True)
class Call:
    role: Role
    arguments: Mapping[str, str]  # of the path and the query
    body: bytes

    @property
    def person(self) -> str:
        if not (person := self.arguments.get("id")):
            raise ArgumentError("this needs an id")
        return person

    @property
    def capture(self) -> str:
        return self.arguments["capture"]

    @property
    def source(self) -> Source:
        return self.arguments.get("capture", self.body)

    def need_operator(self) -> None:
        if self.role != "operator":
            message = "this needs the token that was given to --operator-token-file"
            raise Refusal(403, "operator_only", message)


@dataclass(frozen=True)
class Operation:
    name: str
    method: str
    path: str
    work: Callable[[Kiosk, Call], Json]
    uses_gallery: bool = False  # and so is audited, and kept from holding up a camera's frames


def operator_options(arguments: Mapping[str, str]) -> list[str]:
    """With these, anyone at the kiosk could add their finger to another's id, or take a second."""
    return [name for name in ("append", "allow_duplicates") if arguments.get(name) == "true"]


def _start_capture(kiosk: Kiosk, call: Call) -> Json:
    missing = [name for name in call.arguments.get("missing", "").split(",") if name]
    return kiosk.start_capture(call.arguments.get("purpose", "match"), missing)


def _enrol(kiosk: Kiosk, call: Call) -> Json:
    if options := operator_options(call.arguments):
        call.need_operator()
    return kiosk.enrol(call.person, call.source, "append" in options, "allow_duplicates" in options)


def _list_ids(kiosk: Kiosk, call: Call) -> Json:
    call.need_operator()
    return kiosk.list_ids()


def _remove(kiosk: Kiosk, call: Call) -> Json:
    call.need_operator()
    return kiosk.remove(call.person)


_CAPTURE = "/api/captures/{capture}"
OPERATIONS = (
    Operation("info", "GET", "/api/info", lambda kiosk, _: kiosk.info()),
    Operation("assess", "POST", "/api/assess", lambda kiosk, x: kiosk.assess(x.body)),
    Operation("start_capture", "POST", "/api/captures", _start_capture),
    Operation("add_frame", "POST", _CAPTURE, lambda kiosk, x: kiosk.add_frame(x.capture, x.body)),
    Operation("keep", "POST", f"{_CAPTURE}/keep", lambda kiosk, x: kiosk.keep_capture(x.capture)),
    Operation("end_capture", "DELETE", _CAPTURE, lambda kiosk, x: kiosk.end_capture(x.capture)),
    Operation("enroll", "POST", "/api/enroll", _enrol, True),
    Operation("identify", "POST", "/api/identify", lambda kiosk, x: kiosk.identify(x.source), True),
    Operation(
        "verify", "POST", "/api/verify", lambda kiosk, x: kiosk.verify(x.person, x.source), True
    ),
    Operation("list", "GET", "/api/ids", _list_ids, True),
    Operation("remove", "DELETE", "/api/ids", _remove, True),
)


def outcome_of(answer: Json) -> str:
    """A word for the metrics and the audit log."""
    if "matches" in answer or "is_match" in answer:
        return "match" if answer.get("matches") or answer.get("is_match") else "no_match"
    return str(answer.get("stage", "ok"))
