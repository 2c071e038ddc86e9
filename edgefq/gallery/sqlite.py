"""A gallery in one SQLite file.

With a rollback journal, every commit is in the file itself. Nothing is open between transactions,
so a fork, a copy or a restored backup finds nothing to upset.
"""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from ..errors import GalleryError
from . import forks
from .database import PATIENCE, Connection, Database, Rows
from .file_lock import FileLock

_CHECKED_BYTES = 64 * 2**20  # a larger file's pages are checked only as they are read
_POLL_SECONDS = 0.001
_WAL_PATIENCE = 10  # seconds; a program in that mode keeps its lock until it closes the file
_WAL_VERSIONS = b"\2\2"  # at byte 18 of the file
_SETTINGS = (
    "synchronous = EXTRA",  # deleting the journal is the commit, so that is flushed too
    "fullfsync = ON",
    "secure_delete = ON",
    "trusted_schema = OFF",
    "temp_store = MEMORY",
)
_PRIVATE_LOG_INDEX = "locking_mode = EXCLUSIVE"  # which reads a log without a file of shared memory

# By process, thread and file. The iterator that feeds a long write may itself read the gallery.
_writing: dict[tuple[int, int, Path], Connection] = {}


class SqliteConnection(Connection):
    """It takes no locks. A fork waits for each call, as SQLite's own mutexes would stay taken."""

    def __init__(self, path: Path, access: str, *settings: str) -> None:
        with forks.no_fork:
            uri = f"{path.as_uri()}?vfs=unix-none&{access}"
            super().__init__(sqlite3.connect(uri, isolation_level=None, uri=True))
        try:
            for setting in (*settings, *_SETTINGS):
                self.run(f"PRAGMA {setting}")
        except BaseException:
            self.close()
            raise

    def _execute(self, sql: str, values: Sequence[object]) -> Rows:
        with forks.no_fork:
            return self._driver.execute(sql, values).fetchall()


class Sqlite(Database):
    BYTES, NUMBER = "BLOB", "INTEGER"
    HAS_VECTORS = False

    def __init__(self, path: Path, create: bool) -> None:
        super().__init__(str(path), sqlite3.Error)
        with self._opening():
            if create:
                with suppress(FileExistsError):
                    path.touch(0o600, exist_ok=False)
                if path.is_file() and not path.stat().st_size:
                    path.chmod(0o600)
            self._path = path.resolve(strict=True)
        self._journal, self._log = Path(f"{self._path}-journal"), Path(f"{self._path}-wal")

    def holds_gallery(self, connection: Connection) -> bool:
        tables = [name for (name,) in connection.run("SELECT name FROM sqlite_master")]
        size = self._path.stat().st_size
        if "edgefq_facts" not in tables and (tables or 0 < size < 512):
            raise GalleryError(f"{self.name} is not a gallery")
        if size < _CHECKED_BYTES:
            [(verdict,)] = connection.run("PRAGMA quick_check(1)")
            if verdict != "ok":
                raise GalleryError(f"{self.name} is damaged: {verdict.splitlines()[-1]}")
        return bool(tables)

    def prepare(self) -> None:
        # On read-only media or a full disk, a file stays in WAL mode and is read with its log.
        with suppress(GalleryError, sqlite3.Error), self._locked(writing=False) as lock:
            if _in_wal_mode(lock) and self._is_writable():
                self._leave_wal_mode()

    @contextmanager
    def _transaction(self, writing: bool) -> Iterator[Connection]:
        caller = (os.getpid(), threading.get_ident(), self._path)
        if outer := _writing.get(caller):
            if writing:
                raise GalleryError(f"{self.name} cannot be changed from within a change to it")
            yield outer
            return
        with self._locked(writing) as lock, closing(self._connect(lock, writing)) as connection:
            try:
                if writing:
                    _writing[caller] = connection
                connection.run("BEGIN")
                yield connection
                connection.run("COMMIT")
            finally:
                _writing.pop(caller, None)

    @contextmanager
    def _locked(self, writing: bool) -> Iterator[FileLock]:
        with ExitStack() as stack:
            with self._opening():
                writable = self._is_writable()
                lock = stack.enter_context(closing(FileLock(self._path, writable)))
                if writing and not writable:
                    raise GalleryError(f"{self.name} is read-only, or its folder is")
                self._wait_for(lock, exclusive=writing)
                # Reading then changes files: it undoes a dead writer's work, or folds in its log.
                if writable and not writing and (self._journal.exists() or _in_wal_mode(lock)):
                    lock.release()
                    self._wait_for(lock, exclusive=True)
            yield lock

    def _wait_for(self, lock: FileLock, exclusive: bool) -> None:
        start = time.monotonic()
        while not lock.attempt(exclusive):
            waited = time.monotonic() - start
            if waited > _WAL_PATIENCE and _in_wal_mode(lock):
                raise GalleryError(
                    f"{self.name} is open in an earlier edgefq, or another program that keeps a "
                    "write-ahead log: stop that first"
                )
            if waited > PATIENCE:
                raise GalleryError(f"{self.name} has been locked by others for {PATIENCE} s")
            time.sleep(_POLL_SECONDS)

    def _connect(self, lock: FileLock, writing: bool) -> Connection:
        has_log = self._log.exists() and self._log.stat().st_size > 0
        if not _in_wal_mode(lock):
            if has_log:
                raise GalleryError(f"{self._log} is left from another file: move it away")
        elif writing:
            self._leave_wal_mode()
        else:
            access = "mode=ro" if has_log else "immutable=1"
            return SqliteConnection(self._path, access, _PRIVATE_LOG_INDEX)
        try:
            return SqliteConnection(self._path, "mode=rw")
        except sqlite3.OperationalError:
            if self._journal.exists() and not self._is_writable():
                raise GalleryError(
                    f"{self.name} is read-only and has a change to undo: copy it, with "
                    f"{self._journal.name}, to where it can be written"
                ) from None
            raise

    def _leave_wal_mode(self) -> None:
        """Earlier releases used it. Once the log is folded in, only the header changes."""
        SqliteConnection(self._path, "mode=rw", _PRIVATE_LOG_INDEX, "journal_mode = OFF").close()
        Path(f"{self._path}-shm").unlink(missing_ok=True)

    def _is_writable(self) -> bool:
        return all(
            os.access(x, os.W_OK, effective_ids=True) for x in (self._path, self._path.parent)
        )

    @contextmanager
    def _opening(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise GalleryError(f"cannot open the gallery {self.name}: {cause}") from error


def _in_wal_mode(lock: FileLock) -> bool:
    return lock.read(18, len(_WAL_VERSIONS)) == _WAL_VERSIONS
