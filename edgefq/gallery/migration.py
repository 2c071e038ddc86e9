"""From one matching model to another, by way of the crops that a gallery has kept."""

from dataclasses import dataclass, replace

from ..errors import NoFingerError
from ..matcher import Matcher
from .kept_crop import unpack_crop
from .records import Entry


@dataclass(frozen=True)
class Migration:
    migrated: int  # ids with all their templates in the new gallery
    incomplete: tuple[str, ...]  # ids with only some
    enrol_again: tuple[str, ...]  # ids with none, which the new gallery therefore lacks


def migrated_entry(matcher: Matcher, entry: Entry) -> Entry | None:
    if entry.template.model_id == matcher.model_id:
        return entry
    if entry.crop is None:
        return None
    try:
        template = matcher.template(unpack_crop(entry.crop))
    except NoFingerError:
        return None
    return replace(entry, template=template.named(entry.template.name))


def outcome(before: dict[str, int], after: dict[str, int]) -> Migration:
    """From the number of templates that each id has in the two galleries."""
    incomplete = tuple(person for person, count in after.items() if count < before[person])
    missing = tuple(person for person in before if person not in after)
    return Migration(len(after) - len(incomplete), incomplete, missing)
