"""Moving entries between galleries: a copy of one, or a merge into another."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from ..errors import GalleryError
from .records import Entry, Records, Version


def copy_entries(
    reading: Callable[[], AbstractContextManager[Records]],
    target: Records,
    convert: Callable[[Entry], Entry | None],
) -> dict[str, int]:
    """Leaves `target` as the source was at the end, and returns the source's counts by id then.

    One long read would hold up the source's writers, so this follows its changes in short ones.
    """
    copied: dict[int, int] = {}  # the target's slot for each of the source's
    version, changes, counts = Version(), 0, None
    while counts is None:
        with reading() as source:
            if not source.follows(version):
                raise GalleryError("the gallery was replaced while it was being copied: try again")
            version, entries = source.version(), source.entries_since(changes)
            target.keep_crops(source.keeps_crops)
            changes = entries[-1][0] if entries else version.changes
            if changes >= version.changes:
                counts = source.templates_by_id()
                target.note_erasures(source.erasures())
        for _, slot, entry in entries:
            if slot in copied:
                target.erase(copied.pop(slot))
            if converted := entry and convert(entry):
                copied[slot] = target.add(converted)
    return counts


def merge_entries(source: Records, target: Records, same_people: bool, restore_erased: bool) -> int:
    if source.keeps_crops and target.is_encrypted and not target.counts.changes:
        target.keep_crops(True)  # a new gallery that is filled from a backup loses nothing
    erasures = set() if restore_erased else set(target.erasures())
    added = 0
    for person in source.templates_by_id():
        present, offered = set(target.templates_of(person).values()), source.templates_of(person)
        lacking = [source.entry(slot, person, x) for slot, x in offered.items() if x not in present]
        wanted = [entry for entry in lacking if erasures.isdisjoint(entry.digests())]
        if not present and len(wanted) < len(lacking):
            continue  # the person was erased here, and that goes for their other fingers too
        if wanted and present and present.isdisjoint(offered.values()) and not same_people:
            raise GalleryError(
                f"nothing was imported: both galleries have an id {person!r}, with no "
                "template in common. If such ids are the same people, pass same_people=True "
                "or --same-people"
            )
        for entry in wanted:
            target.add(entry)
        added += len(wanted)
    target.note_erasures(source.erasures())
    return added
