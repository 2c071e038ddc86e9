"""A gallery's templates, as one transaction sees them."""

import hashlib
import json
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from typing import NoReturn

import numpy as np

from ..errors import GalleryError, TemplateError
from ..matching.template import EMBEDDING_BYTES, MOST_BYTES, Template
from .database import Connection, Database
from .ids import stored_id
from .schema import FORMAT_VERSION, KEEPS_CROPS, Facts, current_facts, upgrade

_LENGTH_BYTES = 2
_SLOTS_AT_ONCE = 64  # a megabyte, which stays in the processor's cache
_CHANGES_AT_ONCE = 8192
# SQLite moves the start of a row between pages and may leave copies, but zeroes the rest when the
# row is deleted. A crop's row therefore starts with a page of nothing.
_CROP_PADDING = bytes(4096)
_UPSERT = "INSERT INTO {} VALUES (?, {}) ON CONFLICT (slot) DO UPDATE SET data = excluded.data"


@dataclass
class Counts:
    changes: int
    slots: int
    templates: int
    ids: int


@dataclass(frozen=True)
class Version:
    """A restored backup repeats numbers of changes, so each commit also leaves a random stamp."""

    changes: int = 0
    last_commit: tuple[int, int] | None = None  # its number of changes, and its stamp


@dataclass(frozen=True)
class Entry:
    person: str
    template: Template
    crop: bytes | None = None

    def digests(self) -> list[bytes]:
        """They tell it in another gallery, by its crop even after a change of model."""
        owner, parts = stored_id(self.person), (_embedding(self.template), self.crop)
        return [hashlib.sha256(part + owner).digest() for part in parts if part]


@contextmanager
def open_records(database: Database, facts: Facts, writing: bool = False) -> Iterator["Records"]:
    began_at = time.monotonic()
    with database.transaction(writing) as connection:
        stored = current_facts(database, connection, facts)
        is_current = int(stored["format"]) == FORMAT_VERSION
        if writing and not is_current:
            upgrade(database, connection)
        keeps_crops = KEEPS_CROPS in stored
        records = Records(connection, facts, writing or is_current, keeps_crops, began_at)
        changes = records.counts.changes
        yield records
        if records.counts.changes != changes:
            records.save_counts()


class Records:
    def __init__(
        self,
        connection: Connection,
        facts: Facts,
        is_current: bool,  # a gallery of format 1 has no history, erasures or crops
        keeps_crops: bool,
        began_at: float,
    ) -> None:
        self._connection, self._run = connection, connection.run
        self._seal, self._as_vectors, self._name = facts.seal, facts.server_searches, facts.name
        self._is_current, self.keeps_crops, self.began_at = is_current, keeps_crops, began_at
        self.is_encrypted = facts.salt is not None
        rows = self._run("SELECT changes, slots, templates, ids FROM edgefq_counts")
        if not rows or not all(isinstance(count, int) for count in rows[0]):
            raise GalleryError(f"{self._name} is damaged: it has lost its counts")
        self.counts = Counts(*rows[0])

    def version(self) -> Version:
        sql = "SELECT changes, stamp FROM edgefq_history ORDER BY changes DESC LIMIT 1"
        return Version(self.counts.changes, *(self._run(sql) if self._is_current else ()))

    def follows(self, earlier: Version) -> bool:
        """Whether the gallery is at that version, or came here from it."""
        if self.counts.changes < earlier.changes:
            return False
        if earlier.last_commit is None:
            return not earlier.changes or self.version().last_commit is None
        sql = "SELECT 1 FROM edgefq_history WHERE changes = ? AND stamp = ?"
        return self._is_current and bool(self._run(sql, *earlier.last_commit))

    def slots_of(self, person: str) -> list[int]:
        sql = "SELECT slot FROM edgefq_slots WHERE id = ? ORDER BY changed"
        return [slot for (slot,) in self._run(sql, stored_id(person))]

    def templates_by_id(self) -> dict[str, int]:
        sql = "SELECT id, COUNT(*) FROM edgefq_slots WHERE id IS NOT NULL GROUP BY id ORDER BY id"
        return {self._text(stored): count for stored, count in self._run(sql)}

    def templates(self, slots: Sequence[int]) -> Iterator[tuple[int, str, Template]]:
        """Each slot with its id and template, in no order, and without the empty ones."""
        sql = (
            "SELECT slot, id, data FROM edgefq_slots JOIN edgefq_templates USING (slot) "
            "WHERE id IS NOT NULL AND slot IN"
        )
        for start in range(0, len(slots), _SLOTS_AT_ONCE):
            some = slots[start : start + _SLOTS_AT_ONCE]
            for slot, owner, sealed in self._connection.among(sql, some):
                padded = self._opened(sealed, owner)
                end = _LENGTH_BYTES + int.from_bytes(padded[:_LENGTH_BYTES], "little")
                try:
                    template = Template.from_bytes(padded[_LENGTH_BYTES:end])
                except TemplateError as error:
                    raise GalleryError(f"{self._name}, id {self._text(owner)!r}: {error}") from None
                yield slot, self._text(owner), template

    def templates_of(self, person: str) -> dict[int, Template]:
        """By slot, in the order they were added."""
        slots = self.slots_of(person)
        found = {slot: template for slot, _, template in self.templates(slots)}
        return {slot: found.get(slot) or self._lost(person) for slot in slots}

    def entry(self, slot: int, person: str, template: Template) -> Entry:
        """With the slot's crop, if it has one that is whole."""
        sql = "SELECT data FROM edgefq_crops WHERE slot = ?"
        if not (rows := self.keeps_crops and self._run(sql, slot)):
            return Entry(person, template)
        sealed = rows[0][0][len(_CROP_PADDING) :]
        crop = self._seal.open(sealed, _embedding(template) + stored_id(person))
        return Entry(person, template, crop)

    def entries_since(self, changes: int) -> list[tuple[int, int, Entry | None]]:
        """The next few slots in the order they were written: change, slot, and what it holds."""
        sql = (
            "SELECT changed, slot, id FROM edgefq_slots WHERE changed > ? ORDER BY changed LIMIT ?"
        )
        rows = self._run(sql, changes, _SLOTS_AT_ONCE)
        found = {x[0]: self.entry(*x) for x in self.templates([slot for _, slot, _ in rows])}
        return [
            (changed, slot, owner and (found.get(slot) or self._lost(self._text(owner))))
            for changed, slot, owner in rows
        ]

    def changes_since(self, changes: int) -> Iterator[list[tuple[int, bytes | None]]]:
        """Batches of slots, each with its embedding, or with None if it is now empty."""
        sql = (
            "SELECT slot, id, data FROM edgefq_slots JOIN edgefq_embeddings USING (slot) "
            "WHERE changed > ? AND changed <= ?"
        )
        for start in range(changes, self.counts.changes, _CHANGES_AT_ONCE):
            rows = self._run(sql, start, min(start + _CHANGES_AT_ONCE, self.counts.changes))
            yield [(slot, owner and self._opened(data, owner)) for slot, owner, data in rows]

    def nearest_on_server(self, embedding: np.ndarray, count: int) -> list[int]:
        sql = "SELECT slot FROM edgefq_embeddings ORDER BY data <=> ?::text::halfvec LIMIT ?"
        return [slot for (slot,) in self._run(sql, json.dumps(embedding.tolist()), count)]

    def erasures(self) -> list[bytes]:
        """The digests of every entry that has been erased."""
        rows = self._run("SELECT digest FROM edgefq_erased") if self._is_current else []
        return [digest for (digest,) in rows]

    def note_erasures(self, digests: Sequence[bytes]) -> None:
        for digest in digests:
            self._run("INSERT INTO edgefq_erased VALUES (?) ON CONFLICT DO NOTHING", digest)

    def add(self, entry: Entry) -> int:
        """Returns its slot."""
        owner, counts = stored_id(entry.person), self.counts
        counts.ids += not self._has(owner)
        if counts.templates < counts.slots:
            [(slot,)] = self._run("SELECT slot FROM edgefq_slots WHERE id IS NULL LIMIT 1")
        else:
            slot, counts.slots = counts.slots, counts.slots + 1
        counts.templates += 1
        self.put(slot, entry)
        return slot

    def put(self, slot: int, entry: Entry) -> None:
        """Into a slot that is the same person's. A crop is stored only where they are kept."""
        self._write(slot, owner := stored_id(entry.person), entry.template.to_bytes())
        if entry.crop and self.keeps_crops:
            sealed = self._seal.close(entry.crop, _embedding(entry.template) + owner)
            self._run(_UPSERT.format("edgefq_crops", "?"), slot, _CROP_PADDING + sealed)

    def erase(self, slot: int) -> None:
        [(owner,)] = self._run("SELECT id FROM edgefq_slots WHERE slot = ?", slot)
        with suppress(GalleryError):  # a damaged template can be erased too
            for found in self.templates([slot]):
                self.note_erasures(self.entry(*found).digests())
        self._write(slot, None, b"")
        self._run("DELETE FROM edgefq_crops WHERE slot = ?", slot)
        self.counts.templates -= 1
        self.counts.ids -= not self._has(owner)

    def keep_crops(self, keeping: bool) -> None:
        """To stop keeping them erases those that there are."""
        if keeping and not self.keeps_crops:
            self._run("INSERT INTO edgefq_facts VALUES (?, ?)", KEEPS_CROPS, b"")
        elif self.keeps_crops and not keeping:
            self._run("DELETE FROM edgefq_facts WHERE name = ?", KEEPS_CROPS)
            self._run("DELETE FROM edgefq_crops")
        self.keeps_crops = keeping

    def save_counts(self) -> None:
        sql = "UPDATE edgefq_counts SET changes = ?, slots = ?, templates = ?, ids = ?"
        self._run(sql, *astuple(self.counts))
        changes = self.counts.changes
        # Only a restore of some of the tables leaves any.
        self._run("DELETE FROM edgefq_history WHERE changes >= ?", changes)
        self._run("INSERT INTO edgefq_history VALUES (?, ?)", changes, secrets.randbits(63))

    def _has(self, owner: bytes) -> bool:
        return bool(self._run("SELECT 1 FROM edgefq_slots WHERE id = ? LIMIT 1", owner))

    def _write(self, slot: int, owner: bytes | None, data: bytes) -> None:
        """Every slot has the same size, whatever it holds."""
        padded = data.ljust(MOST_BYTES, b"\0")
        self.counts.changes += 1
        self._run(
            "INSERT INTO edgefq_slots VALUES (?, ?, ?) "
            "ON CONFLICT (slot) DO UPDATE SET id = excluded.id, changed = excluded.changed",
            slot,
            owner,
            self.counts.changes,
        )
        length, embedding = len(data).to_bytes(_LENGTH_BYTES, "little"), padded[EMBEDDING_BYTES]
        sealed = self._seal.close(length + padded, owner or b"")
        self._run(_UPSERT.format("edgefq_templates", "?"), slot, sealed)
        if self._as_vectors:
            vector = owner and json.dumps(np.frombuffer(embedding, np.int8).tolist())
            self._run(_UPSERT.format("edgefq_embeddings", "?::text::halfvec"), slot, vector)
        else:
            sealed = self._seal.close(embedding, owner or b"")
            self._run(_UPSERT.format("edgefq_embeddings", "?"), slot, sealed)

    def _opened(self, sealed: bytes, owner: bytes) -> bytes:
        if (data := self._seal.open(sealed, owner)) is None:
            raise GalleryError(
                f"{self._name} is damaged in a template of id {self._text(owner)!r}: remove that "
                "id, or restore a backup"
            )
        return data

    def _lost(self, person: str) -> NoReturn:
        raise GalleryError(f"{self._name} is damaged: it has lost a template of id {person!r}")

    def _text(self, stored: bytes) -> str:
        try:
            return stored.decode(errors="surrogatepass")
        except (UnicodeDecodeError, AttributeError):
            raise GalleryError(f"{self._name} is damaged: an id is not text") from None


def _embedding(template: Template) -> bytes:
    return template.to_bytes()[EMBEDDING_BYTES]
