"""How well each finger in an image will match, and what to change if it will not."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Literal, overload

import numpy as np
from PIL import Image

from .advice import advise_empty, advise_photo, advise_print, merged
from .bundle import short_id
from .crop import Crop, turned_to_fit
from .errors import ArgumentError, Error
from .frame import Frame
from .images import Color, ImageLike, read_frame
from .measures import measure_print, measure_tip
from .pipeline import KindHint, Located, Pipeline, check_hints, locate
from .results import Assessment, Failure, Feedback, Finger, Measures
from .threads import map_ahead

_GPU_BATCH = 8  # a CPU gains nothing from batches


@dataclass(frozen=True)
class _Prepared:
    """All that is needed of a frame, so that the frame itself need not wait for its batch."""

    located: Located
    measures: list[Measures]
    frame_size: tuple[int, int]
    advice: tuple[Feedback, ...]  # where there is no finger to give any


class Assessor(Pipeline):
    """Scores fingerphotos and contact prints from 0 to 100. Threads may share one."""

    _NETWORK = "quality"

    @cached_property
    def model_id(self) -> str:
        return short_id(*(self._bundle.network(name).id for name in ("finder", "quality")))

    @cached_property
    def threshold(self) -> float:
        """The lowest score that is acceptable."""
        return self._bundle.threshold("quality", "acceptable")

    def assess(
        self,
        image: ImageLike,
        *,
        color: Color | None = None,
        kind: KindHint = "auto",
        dpi: float | None = None,
    ) -> Assessment:
        """Takes a path, encoded bytes, a PIL image, or an array whose `color` order is named."""
        return self._assess(image, color, kind, dpi)[0]

    @overload
    def assess_many(
        self,
        images: Iterable[ImageLike],
        *,
        color: Color | None = None,
        kind: KindHint = "auto",
        dpi: float | None = None,
        return_errors: Literal[False] = False,
    ) -> Iterator[Assessment]: ...

    @overload
    def assess_many(
        self,
        images: Iterable[ImageLike],
        *,
        color: Color | None = None,
        kind: KindHint = "auto",
        dpi: float | None = None,
        return_errors: Literal[True],
    ) -> Iterator[Assessment | Error]: ...

    def assess_many(
        self,
        images: Iterable[ImageLike],
        *,
        color: Color | None = None,
        kind: KindHint = "auto",
        dpi: float | None = None,
        return_errors: bool = False,
    ) -> Iterator[Assessment | Error]:
        """Results in order, made a batch at a time as they are asked for.

        A bad image raises its error in its turn, or yields it if `return_errors` is set.
        """
        check_hints(kind, dpi)
        if isinstance(images, str | bytes) or not isinstance(images, Iterable):
            raise ArgumentError("assess_many takes a list or iterator of images; assess takes one")
        return self._assess_batches(iter(images), color, kind, dpi, return_errors)

    def _assess(
        self, image: ImageLike, color: Color | None, kind: KindHint, dpi: float | None
    ) -> tuple[Assessment, Located]:
        prepared = self._prepare(image, color, kind, dpi)
        outputs = self._run([crop.planes for crop in prepared.located.crops])
        return self._conclude(prepared, iter(outputs)), prepared.located

    def _assess_batches(
        self,
        images: Iterator[ImageLike],
        color: Color | None,
        kind: KindHint,
        dpi: float | None,
        return_errors: bool,
    ) -> Iterator[Assessment | Error]:
        """Each thread takes a batch from file to result, so decoding and inference overlap."""
        size = _GPU_BATCH if self.backend == "tensorrt" else 1
        batches = iter(lambda: [_detached(image) for image in islice(images, size)], [])
        first_two = list(islice(batches, 2))
        worker, threads = (self._on_one_thread, self.threads) if first_two[1:] else (self, 1)

        def prepare(image: ImageLike) -> _Prepared | Error:
            try:
                return worker._prepare(image, color, kind, dpi)
            except Error as error:
                return error

        def assess(batch: list[ImageLike]) -> list[Assessment | Error]:
            prepared = [prepare(image) for image in batch]
            good = [each.located for each in prepared if isinstance(each, _Prepared)]
            outputs = iter(worker._run([crop.planes for each in good for crop in each.crops]))
            return [x if isinstance(x, Error) else self._conclude(x, outputs) for x in prepared]

        for results in map_ahead(assess, chain(first_two, batches), threads):
            for result in results:
                if isinstance(result, Error) and not return_errors:
                    raise result
                yield result

    def _prepare(
        self, image: ImageLike, color: Color | None, kind: KindHint, dpi: float | None
    ) -> _Prepared:
        frame = read_frame(image, color)
        return self._measured(frame, locate(self._finder, frame, kind, dpi))

    @staticmethod
    def _measured(frame: Frame, located: Located) -> _Prepared:
        if located.kind == "contact":
            located = replace(located, crops=tuple(map(turned_to_fit, located.crops)))
            measures = [measure_print(crop) for crop in located.crops]
        else:
            pairs = zip(located.tips, located.crops, strict=True)
            measures = [measure_tip(frame, tip, crop) for tip, crop in pairs]
        advice: tuple[Feedback, ...] = ()
        if located.failure is Failure.TOO_SMALL:
            advice = (Feedback.MOVE_CLOSER,)
        elif located.failure is Failure.NO_FINGER:
            advice = advise_empty(frame) if located.kind == "photo" else (Feedback.NO_FINGER,)
        return _Prepared(located, measures, frame.size, advice)

    def _conclude(
        self, prepared: _Prepared, outputs: Iterator[dict[str, np.ndarray]]
    ) -> Assessment:
        """Takes as many of the network's outputs as the image has fingers."""
        located = prepared.located
        fingers = tuple(
            self._finger(prepared, crop, measures, next(outputs))
            for crop, measures in zip(located.crops, prepared.measures, strict=True)
        )
        worst_first = sorted(fingers, key=lambda finger: finger.score)
        return Assessment(
            score=worst_first[0].score if fingers else None,
            acceptable=bool(fingers) and worst_first[0].acceptable,
            failure=located.failure,
            feedback=prepared.advice or merged(finger.feedback for finger in worst_first),
            fingers=fingers,
            kind=located.kind,
            model_id=self.model_id,
        )

    def _finger(
        self, prepared: _Prepared, crop: Crop, measures: Measures, output: dict[str, np.ndarray]
    ) -> Finger:
        score = round(min(max(float(output[f"{prepared.located.kind}_score"]), 0), 100))
        cells = crop.cells
        quality_map = output["map"] * cells
        feedback: tuple[Feedback, ...] = ()
        if score < self.threshold:
            clarity = float(quality_map.sum()) / max(int(cells.sum()), 1)
            if prepared.located.kind == "contact":
                feedback = advise_print(measures, clarity, area=float(cells.mean()))
            else:
                feedback = advise_photo(measures, clarity, prepared.frame_size)
        return Finger(
            score=score,
            acceptable=score >= self.threshold,
            feedback=feedback,
            measures=measures,
            polygon=crop.polygon.astype(np.float32),
            crop=crop.gray,
            mask=crop.mask.view(bool),
            quality_map=quality_map,
            crop_to_image=crop.pose.matrix(),
        )


def _detached(image: ImageLike) -> ImageLike:
    """A copy of anything that a camera loop may overwrite before a worker has read it."""
    if isinstance(image, bytearray | memoryview):
        return bytes(image)
    if isinstance(image, Image.Image):
        with suppress(Error):  # a damaged one is reported in its turn
            return Image.fromarray(read_frame(image).plane.pixels)
    return image.copy() if isinstance(image, np.ndarray) else image
