"""A gallery's templates, as one transaction sees them."""

import json
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np

from ..errors import ArgumentError, GalleryError, TemplateError
from ..matching.template import EMBEDDING_BYTES, MOST_BYTES, Template
from .database import Transaction
from .schema import Facts

_LONGEST_ID = 1000  # bytes of UTF-8; PostgreSQL cannot index many more
_UNSEEN_CATEGORIES = ("Zs", "Zl", "Zp", "Cc", "Cf", "Mn")
_FILLERS = "\u115f\u1160\u2800\u3164\uffa0"  # letters and a symbol that are drawn as blanks
_LENGTH_BYTES = 2
_SLOTS_AT_ONCE = 900  # SQLite may allow no more than 999 values in a statement
_CHANGES_AT_ONCE = 8192


@dataclass
class Counts:
    changes: int
    slots: int
    templates: int
    ids: int


class Records:
    def __init__(self, transaction: Transaction, facts: Facts, name: str) -> None:
        self._transaction, self._run = transaction, transaction.run
        self._seal, self._as_vectors, self._name = facts.seal, facts.server_searches, name

    @cached_property
    def counts(self) -> Counts:
        row = self._run("SELECT changes, slots, templates, ids FROM edgefq_counts").fetchone()
        if not row or not all(isinstance(count, int) for count in row):
            raise GalleryError(f"{self._name} is damaged: it has lost its counts")
        return Counts(*row)

    def slots_of(self, person: str) -> list[int]:
        sql = "SELECT slot FROM edgefq_slots WHERE id = ? ORDER BY changed"
        return [slot for (slot,) in self._run(sql, _stored_id(person))]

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
            for slot, owner, sealed in self._transaction.among(sql, slots[start:][:_SLOTS_AT_ONCE]):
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
        if len(found) < len(slots):
            raise GalleryError(f"{self._name} is damaged: it has lost a template of id {person!r}")
        return {slot: found[slot] for slot in slots}

    def changes_since(self, changes: int) -> Iterator[list[tuple[int, bytes | None]]]:
        """Batches of slots, each with its embedding, or with None if it is now empty."""
        sql = (
            "SELECT slot, id, data FROM edgefq_slots JOIN edgefq_embeddings USING (slot) "
            "WHERE changed > ? AND changed <= ?"
        )
        for start in range(changes, self.counts.changes, _CHANGES_AT_ONCE):
            rows = self._run(sql, start, start + _CHANGES_AT_ONCE)
            yield [(slot, owner and self._opened(data, owner)) for slot, owner, data in rows]

    def nearest_on_server(self, embedding: np.ndarray, count: int) -> list[int]:
        sql = "SELECT slot FROM edgefq_embeddings ORDER BY data <=> ?::text::halfvec LIMIT ?"
        return [slot for (slot,) in self._run(sql, json.dumps(embedding.tolist()), count)]

    def add(self, person: str, template: Template) -> None:
        owner, data, counts = _stored_id(person), template.to_bytes(), self.counts
        known = self._run("SELECT 1 FROM edgefq_slots WHERE id = ? LIMIT 1", owner).fetchone()
        counts.ids += known is None
        if counts.templates < counts.slots:
            (slot,) = self._run("SELECT slot FROM edgefq_slots WHERE id IS NULL LIMIT 1").fetchone()
        else:
            slot, counts.slots = counts.slots, counts.slots + 1
        counts.templates += 1
        self._write(slot, owner, data)

    def erase(self, person: str, slots: Sequence[int]) -> None:
        self.counts.templates -= len(slots)
        for slot in slots:
            self._write(slot, None, b"")
        self.counts.ids -= bool(slots) and not self.slots_of(person)

    def save_counts(self) -> None:
        sql = "UPDATE edgefq_counts SET changes = ?, slots = ?, templates = ?, ids = ?"
        self._run(sql, *astuple(self.counts))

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
        upsert = (
            "INSERT INTO {} VALUES (?, {}) ON CONFLICT (slot) DO UPDATE SET data = excluded.data"
        )
        length, embedding = len(data).to_bytes(_LENGTH_BYTES, "little"), padded[EMBEDDING_BYTES]
        self._run(
            upsert.format("edgefq_templates", "?"),
            slot,
            self._seal.close(length + padded, owner or b""),
        )
        if self._as_vectors:
            vector = owner and json.dumps(np.frombuffer(embedding, np.int8).tolist())
            self._run(upsert.format("edgefq_embeddings", "?::text::halfvec"), slot, vector)
        else:
            self._run(
                upsert.format("edgefq_embeddings", "?"),
                slot,
                self._seal.close(embedding, owner or b""),
            )

    def _opened(self, sealed: bytes, owner: bytes) -> bytes:
        if (data := self._seal.open(sealed, owner)) is None:
            raise GalleryError(
                f"{self._name} is damaged in a template of id {self._text(owner)!r}: remove that "
                "id, or restore a backup"
            )
        return data

    def _text(self, stored: bytes) -> str:
        try:
            return stored.decode(errors="surrogatepass")
        except (UnicodeDecodeError, AttributeError):
            raise GalleryError(f"{self._name} is damaged: an id is not text") from None


def check_new_id(person: str) -> None:
    """Earlier releases took ids that show as nothing, so those are refused only when adding."""
    _stored_id(person)
    if all(unicodedata.category(x) in _UNSEEN_CATEGORIES or x in _FILLERS for x in person):
        raise ArgumentError(f"an id is text that shows, not only blanks as {person!r} is")


def _stored_id(person: str) -> bytes:
    """As bytes, since no database's text takes every string or compares them exactly."""
    stored = person.encode(errors="surrogatepass") if isinstance(person, str) else b""
    if not 0 < len(stored) <= _LONGEST_ID:
        raise ArgumentError(f"an id is text, of 1 to {_LONGEST_ID} bytes in UTF-8")
    return stored
