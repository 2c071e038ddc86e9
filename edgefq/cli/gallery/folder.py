"""`edgefq gallery enroll` for a folder that holds many people's records."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

from ...assessor import Assessor
from ...errors import (
    ArgumentError,
    DuplicateFingerError,
    ExistingIdError,
    ImageError,
    NoFingerError,
)
from ...evaluation.datasets import image_files
from ...fingers.hints import HintOptions
from ...fingers.names import FingerName
from ...gallery import Gallery
from ...images import read_frame
from ...matching.template import Template
from ...results import Finger
from ...runtime.threads import map_ahead
from ..terminal import with_progress


@dataclass
class _Person:
    id: str
    source: Path
    files: list[Path]
    fingers: list[Finger | Template] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # on files and fingers that are left out
    unused: int = 0  # files


class RecordFolder:
    """An id is a path within the folder: a file's without its suffix, or else its folder's."""

    def __init__(self, folder: Path, by_folder: bool) -> None:
        self.skipped: list[Path] = []
        people: dict[Path, _Person] = {}
        for file in image_files(folder, self.skipped):
            source = file.parent if by_folder and file.parent != folder else file
            name = (file.with_suffix("") if source == file else source).relative_to(folder)
            people.setdefault(source, _Person(name.as_posix(), source, [])).files.append(file)
        if not people:
            raise ArgumentError(f"no records or images in {folder}")
        self.people = list(people.values())


class FolderEnrolment:
    """Threads make the templates, and people are enrolled in the order of their names."""

    def __init__(
        self,
        gallery: Gallery,
        assessor: Assessor,
        hints: HintOptions,
        *,
        replace: bool,
        allow_duplicates: bool,
    ) -> None:
        self._gallery, self._assessor, self._hints = gallery, assessor, hints
        self._replace, self._allow_duplicates = replace, allow_duplicates
        self._matcher, self._keeps_crops = gallery.matcher, gallery.keeps_crops
        self._enrolled: set[str] = set()
        self._added = 0

    def run(self, folder: RecordFolder) -> bool:
        """Whether every file was enrolled. Each one that was not is named on standard error."""
        people, left_out = folder.people, len(folder.skipped)
        total = left_out + sum(len(person.files) for person in people)
        prepared = map_ahead(self._prepared, people, self._assessor.threads)
        for _, person in zip(with_progress(people, "Enrolling"), prepared, strict=True):
            if person.fingers:
                self._enrol(person)
            for remark in person.remarks:
                shown = remark if remark.isprintable() else repr(remark)[1:-1]
                print(f"edgefq: {shown}", file=sys.stderr)
            left_out += person.unused
            person.fingers.clear()
        print(
            f"Ids enrolled: {len(self._enrolled)}. Templates added: {self._added}. "
            f"Files left out: {left_out} of {total}"
        )
        return not left_out

    def _prepared(self, person: _Person) -> _Person:
        for file in person.files:
            try:
                person.fingers += self._good_fingers(file, person.remarks)
            except (ImageError, NoFingerError) as error:
                person.remarks.append(f"left out {file}: {error}")
                person.unused += 1
        return person

    def _good_fingers(self, file: Path, remarks: list[str]) -> list[Finger | Template]:
        frame = read_frame(file)
        if not (fingers := self._assessor.assess(frame, **self._hints).fingers):
            raise NoFingerError("no finger was found")
        good: list[Finger | Template] = []
        poor = []
        for number, finger in enumerate(fingers, 1):
            try:
                if not finger.enrollable:
                    raise NoFingerError(f"it scores {finger.score}, too low to enrol")
                template = self._matcher.template(finger)
                good.append(finger if self._keeps_crops else template)
            except NoFingerError as error:
                poor.append(f"{finger.name.value if finger.name else f'finger {number}'}: {error}")
        if not good:
            raise NoFingerError("; ".join(poor))
        listed = {position for panel in frame.panels for position in panel.image.fingers}
        unseen = [
            x for x in FingerName if x.position in listed and x not in (f.name for f in fingers)
        ]
        poor += [f"{name.value}: it was not found, or not told from the others" for name in unseen]
        remarks += [f"left out of {file}: {each}" for each in poor]
        return good

    def _enrol(self, person: _Person) -> None:
        # Of two files with one id, the second must not erase the first.
        replace = self._replace and person.id not in self._enrolled
        try:
            is_checked = person.id in self._gallery and not replace
            if is_checked and not self._gallery.verify(person.id, person.fingers).is_match:
                raise ExistingIdError(f"id {person.id!r} is already enrolled, with other fingers")
            done = self._gallery.enroll(
                person.id, person.fingers, replace=replace, allow_duplicates=self._allow_duplicates
            )
        except (ArgumentError, DuplicateFingerError, ExistingIdError, NoFingerError) as error:
            person.remarks.append(f"left out {person.source}: {error}")
            person.unused = len(person.files)
            return
        self._enrolled.add(person.id)
        self._added += done.added
        for hit in done.duplicates:
            person.remarks.append(f"warning: {person.source} has a finger of id {hit.id!r}")
