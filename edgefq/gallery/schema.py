"""A gallery's tables, and the facts that are checked before it is used."""

import os
from dataclasses import dataclass

from ..errors import GalleryError
from ..runtime.bundle import Bundle
from .database import Database, Transaction
from .kept_model import model_files
from .sealing import Seal

FORMAT_VERSION = 1
_KEY_PROOF = b"edgefq gallery key"

# A template has a numbered slot. Slots are overwritten and used again, never deleted or resized:
# SQLite then never moves their bytes, and so leaves no stale copy that a removal would miss.
_TABLES = (
    "CREATE TABLE edgefq_facts (name TEXT PRIMARY KEY, value {bytes} NOT NULL)",
    "CREATE TABLE edgefq_model (name TEXT PRIMARY KEY, content {bytes} NOT NULL)",
    "CREATE TABLE edgefq_counts "
    "(changes {number}, slots {number}, templates {number}, ids {number})",
    "INSERT INTO edgefq_counts VALUES (0, 0, 0, 0)",
    "CREATE TABLE edgefq_slots (slot {number} PRIMARY KEY, id {bytes}, changed {number} NOT NULL)",
    "CREATE INDEX edgefq_slots_id ON edgefq_slots (id)",
    "CREATE INDEX edgefq_slots_changed ON edgefq_slots (changed)",
    "CREATE TABLE edgefq_templates (slot {number} PRIMARY KEY, data {bytes} NOT NULL)",
)
_EMBEDDINGS = "CREATE TABLE edgefq_embeddings (slot {number} PRIMARY KEY, data {bytes} NOT NULL)"
_VECTORS = (
    "CREATE EXTENSION IF NOT EXISTS vector",
    "CREATE TABLE edgefq_embeddings (slot {number} PRIMARY KEY, data halfvec(512))",
    "ALTER TABLE edgefq_embeddings ALTER data SET STORAGE PLAIN",
    "ALTER TABLE edgefq_templates ALTER data SET STORAGE EXTERNAL",  # they do not compress
)


@dataclass(frozen=True)
class Facts:
    model_id: str
    seal: Seal
    server_searches: bool  # which it cannot do among encrypted embeddings


def open_schema(database: Database, bundle: Bundle, key: str | bytes | None, create: bool) -> Facts:
    with database.transaction() as transaction:
        exists = database.holds_gallery(transaction)
    if not exists and not create:
        raise GalleryError(f"{database.name} holds no gallery")
    with database.transaction(writing=not exists) as transaction:
        if not exists and not database.holds_gallery(transaction):
            _create(database, transaction, bundle, key)
        facts = dict(transaction.run("SELECT name, value FROM edgefq_facts").fetchall())
    checked = _checked(database, facts, key)
    database.prepare()
    return checked


def _create(
    database: Database, transaction: Transaction, bundle: Bundle, key: str | bytes | None
) -> None:
    embeddings = _VECTORS if database.HAS_VECTORS and key is None else (_EMBEDDINGS,)
    for statement in (*_TABLES, *embeddings):
        transaction.run(statement.format(bytes=database.BYTES, number=database.NUMBER))
    facts = {"format": b"%d" % FORMAT_VERSION, "model": bundle.network("ridges").id.encode()}
    if key is not None:
        salt = os.urandom(16)
        facts |= {"salt": salt, "key proof": Seal(key, salt).close(_KEY_PROOF, b"")}
    for table, rows in (("edgefq_facts", facts), ("edgefq_model", model_files(bundle))):
        for row in rows.items():
            transaction.run(f"INSERT INTO {table} VALUES (?, ?)", *row)


def _checked(database: Database, facts: dict[str, bytes], key: str | bytes | None) -> Facts:
    name = database.name
    try:
        if (version := int(facts["format"])) != FORMAT_VERSION:
            raise GalleryError(
                f"{name} has format {version}, and this edgefq reads {FORMAT_VERSION}"
            )
        model_id = facts["model"].decode()
        if ("salt" in facts) != (key is not None):
            cause = "is encrypted: give its key" if key is None else "is not encrypted: give no key"
            raise GalleryError(f"{name} {cause}")
        seal = Seal(key, facts.get("salt", b""))
        if key is not None and seal.open(facts["key proof"], b"") != _KEY_PROOF:
            raise GalleryError(f"this is not the key of {name}")
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        raise GalleryError(f"{name} is damaged: {error!r} in its facts") from error
    return Facts(model_id, seal, database.HAS_VECTORS and key is None)
