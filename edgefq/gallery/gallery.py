"""People's templates under their ids, in a file or on a server."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice
from numbers import Real
from pathlib import Path

import numpy as np

from ..errors import (
    ArgumentError,
    DuplicateFingerError,
    ExistingIdError,
    GalleryError,
    NoFingerError,
    TemplateError,
    UnknownIdError,
    check_count,
)
from ..fingers.names import FingerName
from ..matcher import Match, Matcher
from ..matching.scorer import DEFAULT_FMR, Scorer
from ..matching.template import Template
from ..results import Finger
from ..runtime import Model, shared_runtime
from ..system.files import new_file
from .database import Database
from .enrolment import (
    Enrolment,
    duplicate_probes,
    enrolled_templates,
    erase_superseded,
    other_owners,
    same_image,
)
from .kept_model import kept_bundle
from .postgres import SCHEMES, Postgres
from .ranking import Hit, one_to_one, rank
from .records import Records, check_new_id
from .schema import open_schema
from .sealing import key_bytes
from .shortlist import Shortlist
from .sqlite import Sqlite

DEFAULT_FPIR = 1e-3
SHORTLIST = 700  # templates compared in full with each finger
_MOST_COMPARED = 10 * SHORTLIST
_MOST_PROBES = 40
_MOST_OWNERS = 10  # of one finger, that a search for duplicates lists

Location = str | os.PathLike[str]
Fingers = Finger | Template | Iterable[Finger | Template]


class Gallery:
    """Threads may share one, and any number of processes may open the same location."""

    def __init__(
        self,
        location: Location,
        *,
        key: str | bytes | None = None,
        model: Model = None,
        create: bool = True,
        threads: int | None = None,
    ) -> None:
        """A file's path, or a `postgresql://` URL. With a `key`, templates are encrypted."""
        self._key = None if key is None else key_bytes(key)
        self.runtime = shared_runtime(model, threads=threads)
        self._database = _database(location, create)
        try:
            self._facts = open_schema(self._database, self.runtime.bundle, self._key, create)
            self.model_id: str = self._facts.model_id
            if self.model_id != (offered := self.runtime.bundle.network("ridges").id):
                if model is not None:
                    raise GalleryError(
                        f"{self._database.name} holds templates of model {self.model_id}, not of "
                        f"{offered}: open it without naming a model, and it uses its own"
                    )
                self.runtime = shared_runtime(
                    kept_bundle(self._database, self.model_id), threads=threads
                )
            self._scorer = Scorer(self.runtime.bundle)
        except BaseException:
            self.close()
            raise
        self._shortlist = Shortlist(self.runtime.threads)

    @cached_property
    def matcher(self) -> Matcher:
        """Makes templates that this gallery takes, whichever model edgefq ships by now."""
        return Matcher(self.runtime)

    def enroll(
        self,
        id: str,
        fingers: Fingers,
        *,
        names: Sequence[FingerName] | None = None,
        append: bool = True,
        replace: bool = False,
        allow_poor: bool = False,
        allow_duplicates: bool = False,
        fpir: float = DEFAULT_FPIR,
    ) -> Enrolment:
        """Stores all of one person's fingers, or raises and stores none.

        `PoorFingerError` is for a finger that is not enrollable; a template has no score to check.
        `DuplicateFingerError` is for one that a search at this `fpir` finds under another id, and
        `ExistingIdError` for a known id, without `append`. `replace` erases what the id has of the
        same fingers.
        """
        check_new_id(id)
        _check_rate("fpir", fpir)
        given = _listed(fingers)
        templates = self._checked(enrolled_templates(self.matcher, given, names, allow_poor))
        with self._records(writing=True) as records:
            if not append and records.slots_of(id):
                raise ExistingIdError(f"id {id!r} is already enrolled")
            owners = self._other_owners(records, id, templates, fpir)
            if owners and not allow_duplicates:
                ids = tuple(hit.id for hit in owners)
                named = ", ".join(map(repr, ids))
                raise DuplicateFingerError(f"a finger is already enrolled as {named}", ids)
            replaced = erase_superseded(records, id, templates, self._scorer) if replace else 0
            present, added = list(records.templates_of(id).values()), 0
            for template in templates:
                if not any(same_image(template, each) for each in present):
                    records.add(id, template)
                    present.append(template)
                    added += 1
        if replaced:
            self._forget_removed()
        return Enrolment(added, replaced, owners)

    def add(self, id: str, templates: Template | Iterable[Template]) -> None:
        """Beside any that the id already has, without the checks of `enroll`."""
        self.add_many((id, template) for template in self._checked(templates))

    def add_many(self, entries: Iterable[tuple[str, Template]]) -> None:
        """All of them or none, in one transaction."""
        with self._records(writing=True) as records:
            for person, template in entries:
                check_new_id(person)
                records.add(person, *self._checked([template]))

    def remove(self, id: str) -> int:
        """Erases all of an id's templates, and says how many there were."""
        with self._records(writing=True) as records:
            if not (slots := records.slots_of(id)):
                raise self._unknown(id)
            records.erase(id, slots)
        self._forget_removed()
        return len(slots)

    def verify(self, id: str, probe: Fingers, *, fmr: float = DEFAULT_FMR) -> Match:
        """Whether the fingers are this id's. `fmr` is the share of impostors who may pass."""
        _check_rate("fmr", fmr)
        probes = self._probes(probe)
        if not (enrolled := self.templates(id)):
            raise self._unknown(id)
        return Match(*one_to_one(probes, enrolled, self._scorer, fmr))

    def search(self, probe: Fingers, k: int = 5, *, fpir: float = DEFAULT_FPIR) -> list[Hit]:
        """The `k` likeliest ids, best first, for one finger or several of one person.

        `fpir` is the share of searches for a stranger that may find a match, at any size.
        """
        _check_rate("fpir", fpir)
        probes, k = self._probes(probe), check_count("k", k)
        with self._records() as records:
            return self._search(records, probes, k, fpir)

    def templates(self, id: str) -> list[Template]:
        """In the order they were added; none for an unknown id."""
        with self._records() as records:
            return list(records.templates_of(id).values())

    def counts(self) -> dict[str, int]:
        """How many templates each id has."""
        with self._records() as records:
            return records.templates_by_id()

    def export(self, path: Location, *, key: str | bytes | None = None) -> None:
        """Writes a copy as a new gallery file, encrypted with `key` or else with this one's."""
        if Path(path).exists():
            raise ArgumentError(f"{path} exists, and an export never writes over a file")
        key, model = self._key if key is None else key, self.runtime
        with new_file(Path(path)) as partial, Gallery(partial, key=key, model=model) as copy:
            copy.merge(self)

    def merge(self, other: "Gallery", *, same_people: bool = False) -> int:
        """Adds all that `other` has and this lacks, or nothing; says how many templates that was.

        An id that has other templates here is refused, unless `same_people` says that it is meant.
        """
        if other.model_id != self.model_id:
            raise GalleryError(
                f"{other._database.name} holds templates of model {other.model_id}, and "
                f"{self._database.name} of {self.model_id}"
            )
        added = 0
        with other._records() as source, self._records(writing=True) as records:
            for person in source.templates_by_id():
                present = set(records.templates_of(person).values())
                offered = source.templates_of(person).values()
                if present and present.isdisjoint(offered) and not same_people:
                    raise GalleryError(
                        f"nothing was imported: both galleries have an id {person!r}, with no "
                        "template in common. If such ids are the same people, say so"
                    )
                for template in (each for each in offered if each not in present):
                    records.add(person, template)
                    added += 1
        return added

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> "Gallery":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        """The number of ids."""
        with self._records() as records:
            return records.counts.ids

    def __iter__(self) -> Iterator[str]:
        return iter(self.counts())

    def __contains__(self, id: object) -> bool:
        with self._records() as records:
            try:
                return isinstance(id, str) and bool(records.slots_of(id))
            except ArgumentError:
                return False

    def __repr__(self) -> str:
        return f"Gallery({self._database.name!r})"

    @contextmanager
    def _records(self, writing: bool = False) -> Iterator[Records]:
        with self._database.transaction(writing) as transaction:
            yield (records := Records(transaction, self._facts, self._database.name))
            if writing:
                records.save_counts()

    def _forget_removed(self) -> None:
        self._database.forget_history()
        with self._records() as records:
            self._shortlist.forget_removed(records)

    def _unknown(self, person: str) -> UnknownIdError:
        return UnknownIdError(f"{self._database.name} has no id {person!r}")

    def _other_owners(
        self, records: Records, person: str, templates: list[Template], fpir: float
    ) -> tuple[Hit, ...]:
        searches = (
            self._search(records, x, _MOST_OWNERS, fpir) for x in duplicate_probes(templates)
        )
        return other_owners(person, chain.from_iterable(searches))

    def _search(self, records: Records, probes: list[Template], k: int, fpir: float) -> list[Hit]:
        if not records.counts.templates:
            return []
        return rank(records, probes, self._shortlists(records, probes, k), self._scorer, k, fpir)

    def _probes(self, probe: Fingers) -> list[Template]:
        """Without any finger that shows no usable ridges, if another does."""
        templates, failure = [], None
        for each in _listed(probe):
            try:
                templates.append(self.matcher.template(each) if isinstance(each, Finger) else each)
            except NoFingerError as error:
                failure = error
        if failure and not templates:
            raise failure
        return self._checked(templates)

    def _shortlists(self, records: Records, probes: list[Template], k: int) -> list[list[int]]:
        counts = records.counts
        wanted = 2 * k * counts.templates // counts.ids
        length = min(max(min(SHORTLIST, _MOST_COMPARED // len(probes)), wanted), counts.templates)
        if self._facts.server_searches:
            return [records.nearest_on_server(probe.embedding, length) for probe in probes]
        embeddings = np.stack([probe.embedding for probe in probes])
        return self._shortlist.nearest(records, embeddings, length)

    def _checked(self, given: Template | Iterable[Template]) -> list[Template]:
        templates = list(given) if isinstance(given, Iterable) else [given]
        if not templates or not all(isinstance(each, Template) for each in templates):
            raise ArgumentError("a gallery takes a template, or a list of one or more")
        for template in templates:
            if template.model_id != self.model_id:
                raise TemplateError(
                    f"the template was made by model {template.model_id}, and the gallery holds "
                    f"those of {self.model_id}: make it with the gallery's own matcher"
                )
        return templates


def _listed(given: Fingers) -> list[Finger | Template]:
    """Empty only if an assessment found no finger, or the caller gave none."""
    fingers = list(islice(given, _MOST_PROBES + 1)) if isinstance(given, Iterable) else [given]
    if not all(isinstance(each, Finger | Template) for each in fingers):
        raise ArgumentError("a gallery takes fingers from an Assessor or a Capture, or templates")
    if len(fingers) > _MOST_PROBES:
        raise ArgumentError(
            f"a call takes up to {_MOST_PROBES} fingers or templates, of one person"
        )
    return fingers


def _check_rate(name: str, rate: float) -> None:
    if not (isinstance(rate, Real) and 1e-9 <= rate <= 0.1):
        raise ArgumentError(f"{name} must be from 1e-09 to 0.1, not {rate!r}")


def _database(location: Location, create: bool) -> Database:
    if isinstance(location, str) and location.startswith(SCHEMES):
        return Postgres(location)
    if not isinstance(location, str | os.PathLike) or "://" in os.fspath(location):
        raise ArgumentError("a gallery is at a file's path, or at a postgresql:// URL")
    return Sqlite(Path(location), create)
