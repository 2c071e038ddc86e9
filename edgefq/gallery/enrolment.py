"""Enrolling with the checks that a person at a kiosk or a terminal needs."""

from collections.abc import Iterable

from ..assessor import Assessor
from ..errors import NoFingerError
from ..fingers.hints import KindHint
from ..images import ImageLike
from ..matching.template import Template
from .gallery import Gallery
from .ranking import Hit


def enrolment_templates(
    gallery: Gallery,
    assessor: Assessor,
    image: ImageLike,
    kind: KindHint = "auto",
    dpi: float | None = None,
) -> list[Template]:
    """Raises `NoFingerError`, with the advice, unless every finger in the image is acceptable."""
    result = assessor.assess(image, kind=kind, dpi=dpi)
    if not result.acceptable:
        score = "has no score" if result.score is None else f"scores {result.score}"
        advice = ". ".join(hint.text for hint in result.feedback)
        raise NoFingerError(f"it {score}, and enrolment needs {assessor.threshold:g}. {advice}")
    return [gallery.matcher.template(finger) for finger in result.fingers]


def other_owners(gallery: Gallery, person: str, templates: Iterable[Template]) -> list[Hit]:
    """The other ids that already have one of these fingers."""
    hits = (hit for template in templates for hit in gallery.search(template))
    return list({hit.id: hit for hit in hits if hit.is_match and hit.id != person}.values())
