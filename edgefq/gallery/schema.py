"""A gallery's tables, and the facts that are checked before it is used."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from ..errors import GalleryError
from ..runtime.bundle import Bundle
from .database import Connection, Database
from .kept_model import model_files
from .sealing import Seal

FORMAT_VERSION = 2
KEEPS_CROPS = "keeps crops"  # a fact that is there or not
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
# A backup of format 1 that is restored on a server leaves these tables there, out of date.
_FORMAT_2 = (
    "CREATE TABLE IF NOT EXISTS edgefq_history (changes {number} PRIMARY KEY, stamp {number})",
    "CREATE TABLE IF NOT EXISTS edgefq_erased (digest {bytes} PRIMARY KEY)",
    "CREATE TABLE IF NOT EXISTS edgefq_crops (slot {number} PRIMARY KEY, data {bytes} NOT NULL)",
    "DELETE FROM edgefq_history",
    "DELETE FROM edgefq_crops",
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
    name: str
    model_id: str
    salt: bytes | None  # of the key, if there is one
    seal: Seal
    server_searches: bool  # which it cannot do among encrypted embeddings


def open_schema(database: Database, bundle: Bundle, key: str | bytes | None, create: bool) -> Facts:
    with database.transaction() as connection:
        exists = database.holds_gallery(connection)
    if not exists and not create:
        raise GalleryError(f"{database.name} holds no gallery")
    with database.transaction(writing=not exists) as connection:
        if not exists and not database.holds_gallery(connection):
            _create(database, connection, bundle, key)
        stored = _stored_facts(database, connection)
    facts = _checked(database, stored, key)
    database.prepare()
    return facts


def current_facts(database: Database, connection: Connection, opened: Facts) -> dict[str, bytes]:
    """They are read in every transaction, as a restore may have put anything in their place."""
    stored = _stored_facts(database, connection)
    if (stored.get("model"), stored.get("salt")) != (opened.model_id.encode(), opened.salt):
        raise GalleryError(f"{database.name} has been replaced by another gallery: open it again")
    return stored


def upgrade(database: Database, connection: Connection) -> None:
    """From format 1, with the first change. Reading never needs it."""
    _define(database, connection, _FORMAT_2)
    connection.run(
        "UPDATE edgefq_facts SET value = ? WHERE name = 'format'", b"%d" % FORMAT_VERSION
    )


def _create(
    database: Database, connection: Connection, bundle: Bundle, key: str | bytes | None
) -> None:
    embeddings = _VECTORS if database.HAS_VECTORS and key is None else (_EMBEDDINGS,)
    _define(database, connection, (*_TABLES, *embeddings, *_FORMAT_2))
    facts = {"format": b"%d" % FORMAT_VERSION, "model": bundle.network("ridges").id.encode()}
    if key is not None:
        salt = os.urandom(16)
        facts |= {"salt": salt, "key proof": Seal(key, salt).close(_KEY_PROOF, b"")}
    for table, rows in (("edgefq_facts", facts), ("edgefq_model", model_files(bundle))):
        for row in rows.items():
            connection.run(f"INSERT INTO {table} VALUES (?, ?)", *row)


def _define(database: Database, connection: Connection, statements: Iterable[str]) -> None:
    for statement in statements:
        connection.run(statement.format(bytes=database.BYTES, number=database.NUMBER))


def _stored_facts(database: Database, connection: Connection) -> dict[str, bytes]:
    stored: dict[str, bytes] = dict(connection.run("SELECT name, value FROM edgefq_facts"))
    try:
        version = int(stored["format"])
    except (KeyError, ValueError, TypeError) as error:
        raise GalleryError(f"{database.name} is damaged: {error!r} in its facts") from error
    if not 1 <= version <= FORMAT_VERSION:
        raise GalleryError(
            f"{database.name} has format {version}, and this edgefq reads up to {FORMAT_VERSION}"
        )
    return stored


def _checked(database: Database, stored: dict[str, bytes], key: str | bytes | None) -> Facts:
    name, salt = database.name, stored.get("salt")
    try:
        model_id = stored["model"].decode()
        if salt is not None and key is None:
            raise GalleryError(f"{name} is encrypted: give its key")
        if salt is None and key is not None:
            raise GalleryError(
                f"{name} is not encrypted: open it without a key. To encrypt it, export it with one"
            )
        seal = Seal(key, salt or b"")
        if key is not None and seal.open(stored["key proof"], b"") != _KEY_PROOF:
            raise GalleryError(f"this is not the key of {name}")
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        raise GalleryError(f"{name} is damaged: {error!r} in its facts") from error
    return Facts(name, model_id, salt, seal, database.HAS_VECTORS and key is None)
