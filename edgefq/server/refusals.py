"""Each way in which a request fails, as a status, a code for programs and words for people."""

from starlette.exceptions import HTTPException

from .. import errors


class Refusal(HTTPException):
    def __init__(self, status: int, code: str, message: str, **headers: str) -> None:
        super().__init__(status, message, {k.replace("_", "-"): v for k, v in headers.items()})
        self.code = code


# A message stands in for the error's own where that names another person or the gallery's place.
_REFUSALS: list[tuple[type[errors.Error], int, str, str | None]] = [
    (errors.ArgumentError, 400, "bad_argument", None),
    (errors.ImageError, 400, "bad_image", None),
    (errors.NoFingerError, 422, "poor_finger", None),
    (errors.DuplicateFingerError, 409, "duplicate_finger", "another id has one of these fingers"),
    (errors.ExistingIdError, 409, "id_taken", "this id is already enrolled"),
    (errors.UnknownIdError, 404, "no_id", "there is no such id"),
    (errors.GalleryError, 500, "gallery_fault", "the gallery cannot be read or changed"),
    (errors.Error, 500, "fault", None),
]


def refusal_for(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, HTTPException):
        return Refusal(error.status_code, "no_route", error.detail, **(error.headers or {}))
    for kind, status, code, message in _REFUSALS:
        if isinstance(error, kind):
            return Refusal(status, code, message or str(error))
    return Refusal(500, "fault", "the server failed; its log says why")
