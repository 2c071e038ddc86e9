"""A gallery that a fleet shares, in PostgreSQL with pgvector."""

from collections.abc import Sequence
from typing import Any

from ..errors import GalleryError
from ..system.extras import require
from .database import Database, Transaction

SCHEMES = ("postgresql://", "postgres://")
_WRITERS_LOCK = int.from_bytes(b"edgefq", "big")


class Postgres(Database):
    BYTES, NUMBER = "bytea", "bigint"
    BEGIN_READING = ("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",)
    BEGIN_WRITING = (
        "BEGIN ISOLATION LEVEL READ COMMITTED",
        # A kiosk that loses power while it writes must not hold up the others for long.
        "SET LOCAL idle_in_transaction_session_timeout = '60s'",
        f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})",
    )
    HAS_VECTORS = True

    def __init__(self, url: str) -> None:
        self._psycopg = require("psycopg", extra="postgres")
        try:
            self._settings = {"connect_timeout": 10} | self._psycopg.conninfo.conninfo_to_dict(url)
        except self._psycopg.Error:
            # Its message may quote the password.
            raise GalleryError("this is not a valid PostgreSQL URL") from None
        if "@" in (host := self._settings.get("host", "")):
            raise GalleryError("in a PostgreSQL URL, write a password's @ as %40")
        name = f"postgresql://{host}/{self._settings.get('dbname', '')}"
        super().__init__(name, self._psycopg.Error)

    def holds_gallery(self, transaction: Transaction) -> bool:
        sql = "SELECT 1 FROM pg_class WHERE relname = 'edgefq_facts' AND pg_table_is_visible(oid)"
        return bool(transaction.run(sql).fetchone())

    def prepare(self) -> None:
        """The server's settings are its administrator's."""

    def forget_history(self) -> None:
        """Old rows last until the server vacuums them, and in its log and backups."""

    def _connect(self) -> Any:
        return self._psycopg.connect(**self._settings, autocommit=True, prepare_threshold=None)

    def _execute(self, connection: Any, sql: str, values: Sequence[object]) -> Any:
        return connection.execute(sql.replace("?", "%s"), values, binary=True)
