"""People's templates under their ids, in a file or on a server."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import chain, islice
from pathlib import Path

from ..errors import (
    ArgumentError,
    DuplicateFingerError,
    ExistingIdError,
    GalleryError,
    UnknownIdError,
    check_count,
)
from ..fingers.names import FingerName
from ..matcher import Match, Matcher
from ..matching.scorer import DEFAULT_FMR, Scorer
from ..matching.template import Template
from ..results import Finger
from ..runtime import Model, Runtime, shared_runtime
from ..runtime.backends import Backend, Precision
from .arguments import Fingers, check_rate, checked_templates, listed, probe_templates
from .copying import copy_entries, merge_entries
from .duplicates import Duplicate, find_duplicates
from .enrolment import Enrolment, enrolled_templates, erase_superseded, store
from .ids import check_new_id
from .kept_crop import pack_crop
from .kept_model import kept_bundle
from .locations import Location, is_path, open_database
from .migration import Migration, migrated_entry, outcome
from .ranking import Hit, one_to_one
from .records import Entry, Records, open_records
from .schema import open_schema
from .sealing import key_bytes
from .searcher import Searcher
from .unnamed_file import unnamed_gallery_file

DEFAULT_FPIR = 1e-3
_READ_AHEAD = 4096  # entries, or 64 MB


class Gallery:
    """Threads may share one, and any number of processes may open the same location."""

    def __init__(
        self,
        location: Location,
        *,
        key: str | bytes | None = None,
        model: Model = None,
        create: bool = True,
        backend: Backend = "auto",
        precision: Precision = "auto",
        threads: int | None = None,
        keep_crops: bool = False,
    ) -> None:
        """A file's path, or a `postgresql://` URL. With a `key`, templates are encrypted.

        After `keep_crops`, the gallery keeps the crop of each finger that any program enrols.
        """
        if keep_crops and key is None:
            raise ArgumentError("crops are kept only in an encrypted gallery, so they need a key")
        self._key = None if key is None else key_bytes(key)
        self._runtime_of = partial(
            shared_runtime, backend=backend, precision=precision, threads=threads
        )
        self.runtime = self._runtime_of(model)
        self._matcher: Matcher | None = None  # a search with templates needs no network
        self._database = open_database(location, create)
        try:
            self._facts = open_schema(self._database, self.runtime.bundle, self._key, create)
            self.model_id: str = self._facts.model_id
            if self.model_id != (offered := self.runtime.bundle.network("ridges").id):
                if model is not None:
                    raise GalleryError(
                        f"{self._database.name} holds templates of model {self.model_id}, not of "
                        f"{offered}: it uses its own where no model is named, and "
                        "`migrate` moves a gallery to another"
                    )
                self.runtime = self._runtime_of(kept_bundle(self._database, self.model_id))
            self._scorer = Scorer(self.runtime.bundle)
            if keep_crops and not self.keeps_crops:
                self._keep_crops(True)
        except BaseException:
            self.close()
            raise
        self._searcher = Searcher(self._scorer, self.runtime.threads, self._facts.server_searches)

    @property
    def matcher(self) -> Matcher:
        """Makes templates that this gallery takes, whichever model edgefq ships by now."""
        # Not a cached_property: before Python 3.12, a forked child could inherit its lock.
        self._matcher = self._matcher or Matcher(self.runtime)
        return self._matcher

    @property
    def keeps_crops(self) -> bool:
        with self._records() as records:
            return records.keeps_crops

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
        check_rate("fpir", fpir)
        given = listed(fingers)
        templates = enrolled_templates(self.matcher, given, names, allow_poor)
        checked_templates(templates, self.model_id)

        def owners_in(records: Records) -> tuple[Hit, ...]:
            if not append and records.slots_of(id):
                raise ExistingIdError(f"id {id!r} is already enrolled")
            owners = self._searcher.other_owners(records, id, templates, fpir)
            if owners and not allow_duplicates:
                ids = tuple(hit.id for hit in owners)
                named = ", ".join(map(repr, ids))
                raise DuplicateFingerError(f"a finger is already enrolled as {named}", ids)
            return owners

        # A writer holds up everyone, so it searches only if the gallery has changed since this.
        with self._records() as records:
            searched, owners = records.version(), owners_in(records)
        with self._records(writing=True) as records:
            if records.version() != searched:
                owners = owners_in(records)
            crops = (
                pack_crop(each.source) if records.keeps_crops and isinstance(each, Finger) else None
                for each in given
            )
            entries = [Entry(id, *each) for each in zip(templates, crops, strict=True)]
            replaced = erase_superseded(records, id, templates, self._scorer) if replace else 0
            added = store(records, id, entries)
        if replaced:
            self._forget_removed()
        return Enrolment(added, replaced, owners)

    def add(self, id: str, templates: Template | Iterable[Template]) -> None:
        """Beside any that the id already has, without the checks of `enroll`."""
        self.add_many((id, template) for template in checked_templates(templates, self.model_id))

    def add_many(self, entries: Iterable[tuple[str, Template]]) -> None:
        """All of them or none, in one transaction."""
        rest = iter(entries)
        first = list(islice(rest, _READ_AHEAD))  # so that nobody waits while they are being made
        with self._records(writing=True) as records:
            for person, template in chain(first, rest):
                check_new_id(person)
                checked_templates([template], self.model_id)
                records.add(Entry(person, template))

    def remove(self, id: str) -> int:
        """Erases all of an id's templates and crops, and says how many templates there were."""
        with self._records(writing=True) as records:
            if not (slots := records.slots_of(id)):
                raise self._unknown(id)
            for slot in slots:
                records.erase(slot)
        self._forget_removed()
        return len(slots)

    def erase_crops(self) -> None:
        """Erases every crop, and keeps no more. The templates stay."""
        self._keep_crops(False)

    def verify(self, id: str, probe: Fingers, *, fmr: float = DEFAULT_FMR) -> Match:
        """Whether the fingers are this id's. `fmr` is the share of impostors who may pass."""
        check_rate("fmr", fmr)
        probes = self._probes(probe)
        if not (enrolled := self.templates(id)):
            raise self._unknown(id)
        return Match(*one_to_one(probes, enrolled, self._scorer, fmr))

    def search(self, probe: Fingers, k: int = 5, *, fpir: float = DEFAULT_FPIR) -> list[Hit]:
        """The `k` likeliest ids, best first, for one finger or several of one person.

        `fpir` is the share of searches for a stranger that may find a match, at any size.
        """
        check_rate("fpir", fpir)
        probes, k = self._probes(probe), check_count("k", k)
        with self._records() as records:
            return self._searcher.search(records, probes, k, fpir)

    def duplicates(self, *, fpir: float = DEFAULT_FPIR) -> list[Duplicate]:
        """The pairs of ids that `enroll` would not have let in together, surest first."""
        check_rate("fpir", fpir)
        return find_duplicates(self._records, self._searcher, fpir)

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
        self._copy(path, key, self.runtime, lambda entry: entry)

    def migrate(
        self, path: Location, *, model: Model = None, key: str | bytes | None = None
    ) -> Migration:
        """As `export`, but for the shipped model or another, with templates made from the crops."""
        matcher = Matcher(self._runtime_of(model))
        return outcome(*self._copy(path, key, matcher.runtime, partial(migrated_entry, matcher)))

    def merge(
        self, other: "Gallery", *, same_people: bool = False, restore_erased: bool = False
    ) -> int:
        """Adds all that `other` has and this lacks, or nothing; says how many templates that was.

        An id that has other templates here is refused, unless `same_people` says that it is meant.
        What has been erased here stays so, unless `restore_erased` is set.
        """
        if other.model_id != self.model_id:
            raise GalleryError(
                f"{other!r} holds templates of model {other.model_id}, and "
                f"{self._database.name} of {self.model_id}"
            )
        with self._records(writing=True) as records, other.snapshot() as source:
            return merge_entries(source, records, same_people, restore_erased)

    def snapshot(self) -> AbstractContextManager[Records]:
        """The stored records, for another gallery to merge."""
        return self._records()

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

    def _records(self, writing: bool = False) -> AbstractContextManager[Records]:
        return open_records(self._database, self._facts, writing)

    def _keep_crops(self, keeping: bool) -> None:
        with self._records(writing=True) as records:
            records.keep_crops(keeping)

    def _copy(
        self,
        path: Location,
        key: str | bytes | None,
        runtime: Runtime,
        convert: Callable[[Entry], Entry | None],
    ) -> tuple[dict[str, int], dict[str, int]]:
        """How many templates each id has here, and in the copy."""
        if not is_path(path):
            raise ArgumentError("a new gallery is written to a file, which a server can import")
        key = self._key if key is None else key_bytes(key)
        with unnamed_gallery_file(Path(path)) as database:
            facts = open_schema(database, runtime.bundle, key, create=True)
            with open_records(database, facts, writing=True) as copy:
                return copy_entries(self._records, copy, convert), copy.templates_by_id()

    def _forget_removed(self) -> None:
        with self._records() as records:
            self._searcher.forget_removed(records)

    def _unknown(self, person: str) -> UnknownIdError:
        return UnknownIdError(f"{self._database.name} has no id {person!r}")

    def _probes(self, probe: Fingers) -> list[Template]:
        templates = probe_templates(probe, lambda finger: self.matcher.template(finger))
        return checked_templates(templates, self.model_id)
