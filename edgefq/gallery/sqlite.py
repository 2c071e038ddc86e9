"""A gallery in one SQLite file."""

import sqlite3
import time
from contextlib import suppress
from pathlib import Path

from ..errors import GalleryError
from .database import Database, Transaction

_PATIENCE = 120  # seconds for another writer to finish
_CHECKED_BYTES = 64 * 2**20  # a larger file's pages are checked only as they are read


class Sqlite(Database):
    BYTES, NUMBER = "BLOB", "INTEGER"
    BEGIN_READING, BEGIN_WRITING = ("BEGIN",), ("BEGIN IMMEDIATE",)
    HAS_VECTORS = False

    def __init__(self, path: Path, create: bool) -> None:
        super().__init__(str(path), sqlite3.Error)
        self._path = path.absolute()
        try:
            if create:
                with suppress(FileExistsError):
                    path.touch(0o600, exist_ok=False)
                if path.is_file() and not path.stat().st_size:
                    path.chmod(0o600)
            self._size = path.stat().st_size
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise GalleryError(f"cannot open the gallery {path}: {cause}") from error

    def holds_gallery(self, transaction: Transaction) -> bool:
        tables = [name for (name,) in transaction.run("SELECT name FROM sqlite_master")]
        if "edgefq_facts" not in tables and (tables or 0 < self._path.stat().st_size < 512):
            raise GalleryError(f"{self.name} is not a gallery")
        if self._size < _CHECKED_BYTES:
            (verdict,) = transaction.run("PRAGMA quick_check(1)").fetchone()
            if verdict != "ok":
                raise GalleryError(f"{self.name} is damaged: {verdict.splitlines()[-1]}")
        return bool(tables)

    def prepare(self) -> None:
        # With a write-ahead log no reader waits for a writer. If the file is busy, a later opening
        # makes the switch, and until then the gallery is merely slower to share.
        with self._connection() as connection, suppress(sqlite3.OperationalError):
            connection.execute("PRAGMA journal_mode = WAL")

    def forget_history(self) -> None:
        deadline = time.monotonic() + _PATIENCE
        with self._connection() as connection:
            while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    raise GalleryError(
                        f"{self.name}: the id is removed, but a long read keeps its bytes in the "
                        "log until the next removal, or until the last program closes the gallery"
                    )
                time.sleep(0.01)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{self._path.as_uri()}?mode=rw",
            timeout=_PATIENCE,
            isolation_level=None,
            check_same_thread=False,
            uri=True,
        )
        try:
            for setting in _SETTINGS:
                connection.execute(f"PRAGMA {setting}")
        except sqlite3.Error:
            connection.close()
            raise
        return connection


_SETTINGS = (
    "synchronous = FULL",
    "fullfsync = ON",
    "secure_delete = ON",
    "trusted_schema = OFF",
    "temp_store = MEMORY",
    "journal_size_limit = 16000000",
)
