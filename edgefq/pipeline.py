"""What every job starts with: a bundle, a backend, and the way from an image to its fingers."""

import os
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Literal, TypeVar, cast, get_args

import numpy as np

from .backends import Backend, Precision, Runner, open_runtime
from .bundle import Bundle
from .crop import Crop, Tip, crop_print, crop_tip
from .errors import ArgumentError, check_choice
from .finder import Look
from .frame import Frame
from .results import Failure, Kind
from .threads import thread_count
from .thumbnail import thumbnail_scale

KindHint = Literal["auto", "photo", "contact"]
Subclass = TypeVar("Subclass", bound="Pipeline")

_LEAST_SIDE = 64  # pixels
_LEAST_THUMBNAIL_SIDE = 8
_LEAST_FINGER_WIDTH = 32  # pixels; under one for each ridge
_DPI_RANGE = (150, 5000)


@dataclass(frozen=True)
class Located:
    kind: Kind
    failure: Failure | None = None
    crops: tuple[Crop, ...] = ()
    tips: tuple[Tip, ...] = ()  # one for each crop of a photo


class Pipeline:
    """The constructor and the first stages that the SDK's classes share."""

    _NETWORK: str  # the one that runs on the crops

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        backend: Backend = "auto",
        precision: Precision = "auto",
        threads: int | None = None,
    ) -> None:
        self.threads: int = thread_count(threads)
        self._bundle: Bundle = Bundle(model)
        networks = ("finder", self._NETWORK)
        runtime = open_runtime(self._bundle, networks, backend, precision, self.threads)
        self._finder: Runner = runtime.runners["finder"]
        self._network: Runner = runtime.runners[self._NETWORK]
        self.backend: Backend = runtime.backend
        self.precision: Precision = runtime.precision
        self.backend_reason: str = runtime.reason
        self._siblings: dict[type, Pipeline] = {}

    def __repr__(self) -> str:
        return f"{type(self).__name__}(backend={self.backend!r}, precision={self.precision!r})"

    @cached_property
    def _on_one_thread(self: "Subclass") -> "Subclass":
        """For work that is spread over threads, where the networks' own would be in the way."""
        if self.backend != "cpu" or self.threads == 1:
            return copy(self)  # itself would be a cycle, and keep a GPU's memory from being freed
        return type(self)(self._bundle.folder, backend="cpu", precision=self.precision, threads=1)

    def _sibling(self, kind: type[Subclass]) -> Subclass:
        """Another of the SDK's classes with this one's settings, made once."""
        if kind not in self._siblings:
            self._siblings[kind] = kind(
                self._bundle.folder,
                backend=self.backend,
                precision=self.precision,
                threads=self.threads,
            )
        return cast(Subclass, self._siblings[kind])

    def _run(self, planes: list[np.ndarray]) -> list[dict[str, np.ndarray]]:
        """The network's outputs for each crop's planes."""
        if not planes:
            return []
        outputs = self._network.run(np.stack(planes))
        return [{name: rows[i] for name, rows in outputs.items()} for i in range(len(planes))]


def check_hints(kind: KindHint, dpi: float | None) -> None:
    check_choice("kind", kind, get_args(KindHint))
    low, high = _DPI_RANGE
    if dpi is not None and not (isinstance(dpi, Real) and low <= dpi <= high):
        raise ArgumentError(f"dpi must be from {low} to {high}, or left out, not {dpi!r}")


def locate(finder: Runner, frame: Frame, kind: KindHint, dpi: float | None) -> Located:
    check_hints(kind, dpi)
    return cut(frame, find(finder, frame, kind), dpi)


def find(finder: Runner, frame: Frame, kind: KindHint) -> Located:
    """What kind of image it is, and where a photo's fingertips are."""
    side = min(frame.size)
    if side < _LEAST_SIDE or side * thumbnail_scale(frame.size) < _LEAST_THUMBNAIL_SIDE:
        return Located("contact" if kind == "contact" else "photo", Failure.TOO_SMALL)
    if kind == "contact" or frame.panels:
        return Located("contact")
    look = Look(finder, frame)
    if kind == "auto" and look.is_contact:
        return Located("contact")
    if not (tips := look.tips()):
        as_print = kind == "auto" and look.may_be_contact
        return Located("contact") if as_print else Located("photo", Failure.NO_FINGER)
    if max(tip.width for tip in tips) < _LEAST_FINGER_WIDTH:
        return Located("photo", Failure.TOO_SMALL)
    return Located("photo", tips=tuple(tips))


def cut(frame: Frame, found: Located, dpi: float | None) -> Located:
    if found.failure or found.kind == "photo":
        return replace(found, crops=tuple(crop_tip(frame, tip) for tip in found.tips))
    crops = tuple(filter(None, (crop_print(frame, dpi, each) for each in frame.panels or [None])))
    return Located("contact", None if crops else Failure.NO_FINGER, crops)
