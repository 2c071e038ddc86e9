"""A new gallery file that has no name until it is whole, so that a kill leaves nothing behind."""

import mmap
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import cast

from ..errors import ArgumentError, GalleryError
from ..system.files import write_atomically
from ..system.scratch import PREFIX
from .database import Connection, Database
from .sqlite import Sqlite, SqliteConnection


class _UnnamedFile(Database):
    BYTES, NUMBER, HAS_VECTORS = Sqlite.BYTES, Sqlite.NUMBER, Sqlite.HAS_VECTORS

    def __init__(self, name: str, connection: Connection) -> None:
        super().__init__(name, sqlite3.Error)
        self._connection = connection

    def holds_gallery(self, connection: Connection) -> bool:
        return bool(connection.run("SELECT name FROM sqlite_master"))

    @contextmanager
    def _transaction(self, writing: bool) -> Iterator[Connection]:
        self._connection.run("BEGIN")
        yield self._connection
        self._connection.run("COMMIT")


@contextmanager
def unnamed_gallery_file(path: Path) -> Iterator[Database]:
    """An empty database, which appears at `path` after the block."""
    if path.exists():
        raise ArgumentError(f"{path} exists, and a new gallery never writes over a file")
    try:
        (folder := path.resolve().parent).mkdir(parents=True, exist_ok=True)
        # SQLite opens only a file with a name. One that loses it cannot have another, so is copied.
        descriptor, name = tempfile.mkstemp(prefix=PREFIX, dir=folder)
        with ExitStack() as stack:
            stack.callback(os.close, descriptor)
            try:
                connection = SqliteConnection(Path(name), "mode=rw", "journal_mode = OFF")
            finally:
                Path(name).unlink(missing_ok=True)
            with closing(connection):
                connection.run("PRAGMA synchronous = OFF")
                yield _UnnamedFile(str(path), connection)
            content = stack.enter_context(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ))
            write_atomically(path, cast(bytes, content), replace=False)
    except OSError as error:
        raise GalleryError(f"cannot write {path}: {error.strerror}") from error
