"""What `Gallery.enroll` checks, and what it then stores."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..errors import ArgumentError, NoFingerError, PoorFingerError
from ..fingers.names import FingerName
from ..matcher import Matcher
from ..matching.scorer import DEFAULT_FMR, Scorer
from ..matching.template import Template
from ..results import Finger
from .ranking import Hit
from .records import Records

_SAME_IMAGE = 0.998  # the cosine of embeddings; another backend's rounding stays above it


@dataclass(frozen=True)
class Enrolment:
    added: int  # templates; an image that the id already has adds none
    replaced: int
    duplicates: tuple[Hit, ...]  # the other ids that have one of the fingers, if that was allowed


def enrolled_templates(
    matcher: Matcher,
    fingers: Sequence[Finger | Template],
    names: Sequence[FingerName] | None,
    allow_poor: bool,
) -> list[Template]:
    if not fingers:
        raise PoorFingerError("there is no finger to enrol")
    if names is not None and len(names) != len(fingers):
        raise ArgumentError(f"give a name for each of the {len(fingers)} fingers, or none")
    templates = []
    for index, finger in enumerate(fingers):
        name = finger.name if names is None else names[index]
        if isinstance(finger, Finger):
            finger = _checked_template(matcher, finger, index, allow_poor)
        templates.append(finger if finger.name == name else finger.named(name))
    return templates


def _checked_template(matcher: Matcher, finger: Finger, index: int, allow_poor: bool) -> Template:
    cause = f"it scores {finger.score}"
    if finger.enrollable or allow_poor:
        try:
            return matcher.template(finger)
        except NoFingerError as error:
            cause = str(error)
    which = finger.name.value if finger.name else f"finger {index + 1}"
    advice = "".join(f". {hint.text}" for hint in finger.enrolment_feedback)
    message = f"{which} is too poor to enrol: {cause}{advice}"
    raise PoorFingerError(message, index, finger.enrolment_feedback)


def duplicate_probes(templates: Sequence[Template]) -> list[list[Template]]:
    """Each finger alone, then all together. Without names, as someone may show the wrong hand."""
    unnamed = [template.named(None) for template in templates]
    return [[each] for each in unnamed] + [unnamed] * (len(unnamed) > 1)


def other_owners(person: str, hits: Iterable[Hit]) -> tuple[Hit, ...]:
    """The best match of each other id, best first."""
    owners: dict[str, Hit] = {}
    for hit in sorted(hits, key=lambda hit: -hit.score):
        if hit.is_match and hit.id != person:
            owners.setdefault(hit.id, hit)
    return tuple(owners.values())


def same_image(first: Template, second: Template) -> bool:
    return float(first.embedding @ second.embedding) >= _SAME_IMAGE


def erase_superseded(
    records: Records, person: str, templates: Sequence[Template], scorer: Scorer
) -> int:
    """Erases what the id has of these fingers: known by name, or else by their ridges."""

    def supersedes(new: Template, old: Template) -> bool:
        if new.name and old.name:
            return new.name == old.name or same_image(new, old)
        return scorer.score(new, old) >= scorer.threshold(DEFAULT_FMR)

    present = records.templates_of(person)
    slots = [slot for slot, old in present.items() if any(supersedes(x, old) for x in templates)]
    records.erase(person, slots)
    return len(slots)
