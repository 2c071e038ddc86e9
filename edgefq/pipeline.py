"""What every job starts with: a bundle, a backend, and the way from an image to its fingers."""

import os
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal, get_args

import numpy as np

from .backends import Backend, Precision, Runner, open_runtime
from .bundle import Bundle
from .crop import Crop, Tip, crop_print, crop_tip
from .errors import ArgumentError, check_choice
from .finder import Look
from .frame import Frame
from .results import Failure, Kind
from .thumbnail import thumbnail_scale

KindHint = Literal["auto", "photo", "contact"]

_LEAST_SIDE = 64  # pixels
_LEAST_THUMBNAIL_SIDE = 8
_LEAST_FINGER_WIDTH = 32  # pixels; under one for each ridge
_DPI_RANGE = (150, 5000)
_MOST_DEFAULT_THREADS = 4  # the networks are too small to gain from more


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
        if threads is None:
            threads = min(os.cpu_count() or 1, _MOST_DEFAULT_THREADS)
        if not isinstance(threads, Integral) or threads < 1:
            raise ArgumentError(f"threads must be a whole number from 1 up, not {threads!r}")
        self.threads: int = int(threads)
        self._bundle: Bundle = Bundle(model)
        networks = ("finder", self._NETWORK)
        runtime = open_runtime(self._bundle, networks, backend, precision, self.threads)
        self._finder: Runner = runtime.runners["finder"]
        self._network: Runner = runtime.runners[self._NETWORK]
        self.backend: str = runtime.backend
        self.precision: str = runtime.precision
        self.backend_reason: str = runtime.reason

    def __repr__(self) -> str:
        return f"{type(self).__name__}(backend={self.backend!r}, precision={self.precision!r})"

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
    side = min(frame.size)
    if side < _LEAST_SIDE or side * thumbnail_scale(frame.size) < _LEAST_THUMBNAIL_SIDE:
        return Located("contact" if kind == "contact" else "photo", Failure.TOO_SMALL)

    if kind != "contact":
        look = Look(finder, frame)
        if kind == "photo" or not look.is_contact:
            return _located_tips(frame, look.tips())
    crop = crop_print(frame, dpi)
    return Located("contact", crops=(crop,)) if crop else Located("contact", Failure.NO_FINGER)


def _located_tips(frame: Frame, tips: list[Tip]) -> Located:
    if not tips:
        return Located("photo", Failure.NO_FINGER)
    if max(tip.width for tip in tips) < _LEAST_FINGER_WIDTH:
        return Located("photo", Failure.TOO_SMALL)
    return Located("photo", None, tuple(crop_tip(frame, tip) for tip in tips), tuple(tips))
