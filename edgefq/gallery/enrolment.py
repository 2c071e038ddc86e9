"""What `Gallery.enroll` checks, and what it then stores."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import ArgumentError, NoFingerError, PoorFingerError
from ..fingers.names import FingerName
from ..matcher import Matcher
from ..matching.scorer import DEFAULT_FMR, Scorer
from ..matching.template import Template
from ..results import Finger
from .ranking import Hit
from .records import Entry, Records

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
        raise ArgumentError(f"give a name for each finger ({len(fingers)}), not {len(names)} names")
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


def store(records: Records, person: str, entries: Sequence[Entry]) -> int:
    """Adds those whose image the id does not have yet, and says how many that was."""
    present = records.templates_of(person)
    before = len(present)
    for entry in entries:
        slot = next((x for x, old in present.items() if _same_image(entry.template, old)), None)
        if slot is None:
            present[records.add(entry)] = entry.template
            continue
        stored = records.entry(slot, person, present[slot])
        if (completed := _completed(stored, entry)) != stored:
            records.put(slot, completed)
            present[slot] = completed.template
    return len(present) - before


def _completed(stored: Entry, again: Entry) -> Entry:
    """An image that is enrolled again may bring the name or the crop that it lacked."""
    template = stored.template
    if again.template.name and not template.name:
        template = template.named(again.template.name)
    return Entry(stored.person, template, stored.crop or again.crop)


def erase_superseded(
    records: Records, person: str, templates: Sequence[Template], scorer: Scorer
) -> int:
    """Erases what the id has of these fingers: known by name, or else by their ridges."""

    def supersedes(new: Template, old: Template) -> bool:
        if new.name and old.name:
            return new.name == old.name or _same_image(new, old)
        return scorer.score(new, old) >= scorer.threshold(DEFAULT_FMR)

    present = records.templates_of(person)
    slots = [slot for slot, old in present.items() if any(supersedes(x, old) for x in templates)]
    for slot in slots:
        records.erase(slot)
    return len(slots)


def _same_image(first: Template, second: Template) -> bool:
    return float(first.embedding @ second.embedding) >= _SAME_IMAGE
