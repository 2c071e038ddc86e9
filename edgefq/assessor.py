"""How well each finger in an image will match, and what to change if it will not."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from numbers import Real
from typing import Literal, overload

import numpy as np
from PIL import Image
from typing_extensions import Unpack

from . import _kernels
from .errors import ArgumentError, Error
from .fingers.crop import Crop
from .fingers.following import TipFollower
from .fingers.hints import HintOptions, Hints
from .fingers.pipeline import Failure, FoundFingers, find_fingers
from .images import ImageLike, read_frame
from .quality.advice import advise, advise_empty, merged
from .quality.measures import measure
from .quality.reading import Reading, inspecting_runtime, read_quality
from .results import Assessment, Feedback, Finger, Measures
from .runtime import Model, shared_runtime
from .runtime.backends import Backend, Precision
from .runtime.bundle import Bundle, short_id
from .runtime.threads import map_ahead

_GPU_BATCH = 8  # a CPU gains nothing from batches


@dataclass(frozen=True)
class _Prepared:
    """All that is needed of a frame, so that the frame itself need not wait for its batch."""

    found: FoundFingers
    measures: list[Measures]
    frame_size: tuple[int, int]
    advice: tuple[Feedback, ...]  # in case there is no finger to give any


class Assessor:
    """Scores fingerphotos and contact prints from 0 to 100. Threads may share one."""

    def __init__(
        self,
        model: Model = None,
        *,
        backend: Backend = "auto",
        precision: Precision = "auto",
        threads: int | None = None,
        threshold: float | None = None,
        enrolment_threshold: float | None = None,
    ) -> None:
        self.runtime = shared_runtime(model, backend, precision, threads)
        self.threads = self.runtime.threads
        self.backend, self.precision, self.backend_reason = self.runtime.network("quality").choice
        self.runtime.network("finder")  # now, so that a camera's first frame does not wait for it
        inspecting_runtime(self.runtime).network("quality")
        bundle = self.runtime.bundle
        self.model_id = short_id(*(bundle.network(name).id for name in ("finder", "quality")))
        self.threshold, self.enrolment_threshold = _thresholds(
            bundle, threshold, enrolment_threshold
        )

    def __repr__(self) -> str:
        return f"Assessor(backend={self.backend!r}, precision={self.precision!r})"

    def assess(self, image: ImageLike, **hints: Unpack[HintOptions]) -> Assessment:
        """Takes a path, encoded bytes, a PIL image, or an array whose `color` order is named."""
        return self.assess_in_video(image, None, **hints)

    def assess_in_video(
        self, image: ImageLike, follower: TipFollower | None, **hints: Unpack[HintOptions]
    ) -> Assessment:
        """For `Capture`: a hand that is held still is followed from the frames before."""
        prepared = self._prepare(image, Hints(**hints), follower)
        return self._conclude(prepared, self._read([prepared]))

    @overload
    def assess_many(
        self,
        images: Iterable[ImageLike],
        *,
        return_errors: Literal[False] = False,
        **hints: Unpack[HintOptions],
    ) -> Iterator[Assessment]: ...

    @overload
    def assess_many(
        self,
        images: Iterable[ImageLike],
        *,
        return_errors: Literal[True],
        **hints: Unpack[HintOptions],
    ) -> Iterator[Assessment | Error]: ...

    def assess_many(
        self,
        images: Iterable[ImageLike],
        *,
        return_errors: bool = False,
        **hints: Unpack[HintOptions],
    ) -> Iterator[Assessment | Error]:
        """Results in order, made a batch at a time as they are asked for.

        A bad image raises its error in its turn, or yields it if `return_errors` is set.
        """
        if isinstance(images, str | bytes) or not isinstance(images, Iterable):
            raise ArgumentError("assess_many takes a list or iterator of images; assess takes one")
        return self._assess_batches(iter(images), Hints(**hints), return_errors)

    def _assess_batches(
        self, images: Iterator[ImageLike], hints: Hints, return_errors: bool
    ) -> Iterator[Assessment | Error]:
        """Each thread takes a batch from file to result, so decoding and inference overlap."""
        size = _GPU_BATCH if self.backend == "tensorrt" else 1
        batches = iter(lambda: [_detached(image) for image in islice(images, size)], [])

        def prepare(image: ImageLike) -> _Prepared | Error:
            try:
                return self._prepare(image, hints)
            except Error as error:
                return error

        def assess(batch: list[ImageLike]) -> list[Assessment | Error]:
            prepared = [prepare(image) for image in batch]
            readings = self._read([each for each in prepared if isinstance(each, _Prepared)])
            return [x if isinstance(x, Error) else self._conclude(x, readings) for x in prepared]

        for results in map_ahead(assess, batches, self.threads):
            for result in results:
                if isinstance(result, Error) and not return_errors:
                    raise result
                yield result

    def _prepare(
        self, image: ImageLike, hints: Hints, follower: TipFollower | None = None
    ) -> _Prepared:
        frame = read_frame(image, hints.color)
        found = find_fingers(self.runtime, frame, hints, follower)
        advice: tuple[Feedback, ...] = (Feedback.NO_FINGER,)
        if found.failure is Failure.TOO_SMALL:
            advice = (Feedback.MOVE_CLOSER if found.kind == "photo" else Feedback.LAY_FLAT,)
        elif found.failure is Failure.NO_FINGER and found.kind == "photo":
            advice = advise_empty(frame)
        return _Prepared(found, [measure(frame, crop) for crop in found.crops], frame.size, advice)

    def _read(self, batch: list[_Prepared]) -> Iterator[Reading]:
        return iter(read_quality(self.runtime, [x for each in batch for x in each.found.crops]))

    def _conclude(self, prepared: _Prepared, readings: Iterator[Reading]) -> Assessment:
        """Takes as many of the readings as the image has crops."""
        found = prepared.found
        fingers = tuple(
            self._finger(crop, measures, reading, prepared.frame_size)
            for crop, measures, reading in zip(
                found.crops, prepared.measures, readings, strict=False
            )
            if reading.is_finger
        )
        worst_first = sorted(fingers, key=lambda finger: finger.score)
        without_finger = () if fingers else prepared.advice
        return Assessment(
            score=worst_first[0].score if fingers else None,
            acceptable=bool(fingers) and worst_first[0].acceptable,
            enrollable=bool(fingers) and all(finger.enrollable for finger in fingers),
            failure=None if fingers else found.failure or Failure.NO_FINGER,
            feedback=without_finger or merged(x.feedback for x in worst_first),
            enrolment_feedback=without_finger or merged(x.enrolment_feedback for x in worst_first),
            fingers=fingers,
            kind=found.kind,
            model_id=self.model_id,
        )

    def _finger(
        self, crop: Crop, measures: Measures, reading: Reading, frame_size: tuple[int, int]
    ) -> Finger:
        polygon, mask, quality_map, crop_to_image = _kernels.finger_arrays(
            crop.polygon, crop.pose, crop.mask, reading.clarity
        )
        acceptable = reading.score >= self.threshold
        enrollable = reading.score >= self.enrolment_threshold and reading.has_core
        advice = () if enrollable else advise(crop.kind, reading, measures, frame_size)
        return Finger(
            score=reading.score,
            acceptable=acceptable,
            enrollable=enrollable,
            feedback=() if acceptable else advice,
            enrolment_feedback=advice,
            measures=measures,
            name=crop.name,
            polygon=polygon,
            crop=crop.gray,
            mask=mask,
            quality_map=quality_map,
            crop_to_image=crop_to_image,
            source=crop,
        )


def _thresholds(
    bundle: Bundle, acceptable: float | None, enrolment: float | None
) -> tuple[float, float]:
    """The lowest scores that are acceptable and enrollable; None stands for the bundle's."""
    for name, value in (("threshold", acceptable), ("enrolment_threshold", enrolment)):
        if value is not None and not (isinstance(value, Real) and 0 <= value <= 100):
            raise ArgumentError(f"{name} must be a score from 0 to 100, not {value!r}")
    if acceptable is None:
        acceptable = bundle.threshold("quality", "acceptable")
    if enrolment is None:
        enrolment = max(bundle.threshold("quality", "enrolment"), acceptable)
    if enrolment < acceptable:
        raise ArgumentError(
            f"enrolment_threshold is {enrolment:g}, below the threshold of {acceptable:g}: "
            "lower that too"
        )
    return float(acceptable), float(enrolment)


def _detached(image: ImageLike) -> ImageLike:
    """A copy of anything that a camera loop may overwrite before a worker has read it."""
    if isinstance(image, bytearray | memoryview):
        return bytes(image)
    if isinstance(image, Image.Image):
        with suppress(Error):  # a damaged one is reported in its turn
            return read_frame(image)
    return image.copy() if isinstance(image, np.ndarray) else image
