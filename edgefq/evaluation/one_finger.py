"""The one finger of each image that every matcher and quality measure of a trial is shown."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from ..assessor import Assessor
from ..fingers.hints import KindHint
from ..images.frame import Frame
from ..matching.ridges import clearest, read_ridges
from ..results import Assessment
from .datasets import LabelledImage


class OneFinger:
    """Assesses a set's images as if each showed one finger.

    Mates must be the same finger too. So among an id's images with equally many fingers, the
    first one's clearest sets the place for all.
    """

    def __init__(self, assessor: Assessor, images: Iterable[LabelledImage], kind: KindHint) -> None:
        self._assessor, self._kind = assessor, kind
        self._images: dict[str, list[LabelledImage]] = defaultdict(list)
        for image in images:
            self._images[image.finger].append(image)
        self._places: dict[tuple[str, int], int] = {}

    def assess(self, image: LabelledImage, frame: Frame | None = None) -> Assessment:
        """`frame` is the image, if it has been read already."""
        whole = self._whole(image, frame)
        if len(whole.fingers) < 2:
            return whole
        if (key := (image.finger, len(whole.fingers))) not in self._places:
            self._places[key] = self._clearest_place(*key)
        finger = whole.fingers[self._places[key]]
        return replace(
            whole,
            score=finger.score,
            acceptable=finger.acceptable,
            enrollable=finger.enrollable,
            feedback=finger.feedback,
            enrolment_feedback=finger.enrolment_feedback,
            fingers=(finger,),
        )

    def _whole(self, image: LabelledImage, frame: Frame | None = None) -> Assessment:
        return self._assessor.assess(frame or image.path, kind=self._kind, dpi=image.dpi)

    def _clearest_place(self, finger_id: str, count: int) -> int:
        """By the matcher's evidence, since choosing by a quality measure would favour it."""
        shown = (self._whole(image).fingers for image in self._images[finger_id])
        first = next(fingers for fingers in shown if len(fingers) == count)
        ridges = read_ridges(self._assessor.runtime, [finger.source for finger in first])
        best = clearest(ridges)
        return next(place for place, each in enumerate(ridges) if each is best)
