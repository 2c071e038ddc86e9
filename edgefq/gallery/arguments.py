"""What a gallery's methods are given, checked and turned into templates."""

from collections.abc import Callable, Iterable
from itertools import islice
from numbers import Real

from ..errors import ArgumentError, NoFingerError, TemplateError
from ..matching.template import Template
from ..results import Finger

MOST_FINGERS = 40

Fingers = Finger | Template | Iterable[Finger | Template]


def listed(given: Fingers) -> list[Finger | Template]:
    fingers = list(islice(given, MOST_FINGERS + 1)) if isinstance(given, Iterable) else [given]
    if not all(isinstance(each, Finger | Template) for each in fingers):
        raise ArgumentError("a gallery takes fingers from an Assessor or a Capture, or templates")
    if len(fingers) > MOST_FINGERS:
        raise ArgumentError(f"a call takes up to {MOST_FINGERS} fingers, of one person")
    return fingers


def probe_templates(probe: Fingers, template_of: Callable[[Finger], Template]) -> list[Template]:
    """Without any finger that shows no usable ridges, if another does."""
    templates, failure = [], None
    for each in listed(probe):
        try:
            templates.append(template_of(each) if isinstance(each, Finger) else each)
        except NoFingerError as error:
            failure = error
    if failure and not templates:
        raise failure
    if not templates:
        raise ArgumentError("the probe has no finger or template")
    return templates


def checked_templates(given: Template | Iterable[Template], model_id: str) -> list[Template]:
    templates = list(given) if isinstance(given, Iterable) else [given]
    if not templates or not all(isinstance(each, Template) for each in templates):
        raise ArgumentError("a gallery takes a template, or a list of one or more")
    for template in templates:
        if template.model_id != model_id:
            raise TemplateError(
                f"the template was made by model {template.model_id}, and the gallery holds "
                f"those of {model_id}: make it with the gallery's own matcher"
            )
    return templates


def check_rate(name: str, rate: float) -> None:
    if not (isinstance(rate, Real) and 1e-9 <= rate <= 0.1):
        raise ArgumentError(f"{name} must be from 1e-09 to 0.1, not {rate!r}")
