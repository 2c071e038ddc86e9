"""A poor picture is a result. These are for wrong arguments and things that cannot be read."""

from collections.abc import Collection
from numbers import Integral


class Error(Exception):
    """The base of every error that edgefq raises."""


class ArgumentError(Error, ValueError):
    """An argument is wrong or ambiguous."""


class ImageError(Error):
    """An image cannot be read."""


class NoFingerError(Error):
    """An image has no finger, or none with usable ridges."""


class TemplateError(Error):
    """A template is damaged, or was made by another model or a newer edgefq."""


class ModelError(Error):
    """A model bundle is missing, damaged or made for another version."""


class BackendError(Error):
    """The backend that was asked for cannot run."""


class GalleryError(Error):
    """A gallery cannot be opened, read or changed."""


class PoorFingerError(NoFingerError):
    """A finger is not good enough to enrol. `index` says which, and `feedback` what to change."""

    def __init__(self, message: str, index: int = 0, feedback: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.index, self.feedback = index, feedback


class DuplicateFingerError(GalleryError):
    """Other `ids` have this finger. The message names them, so it is not for a visitor's eyes."""

    def __init__(self, message: str, ids: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.ids = ids


class ExistingIdError(GalleryError):
    """An id that had to be new is already enrolled."""


class UnknownIdError(GalleryError):
    """The gallery has no such id."""


def check_count(name: str, value: object, most: int | None = None) -> int:
    if not isinstance(value, Integral) or not 1 <= int(value) <= (most or int(value)):
        reach = f"to {most}" if most else "up"
        raise ArgumentError(f"{name} must be a whole number from 1 {reach}, not {value!r}")
    return int(value)


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ArgumentError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
