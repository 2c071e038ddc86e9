"""A gallery that a fleet shares, in PostgreSQL with pgvector."""

import os
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg

from ..errors import GalleryError
from . import forks
from .database import PATIENCE, Connection, Database, Rows

_WRITERS_LOCK = int.from_bytes(b"edgefq", "big")
_BEGIN_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_BEGIN_WRITING = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; "
    # A kiosk that loses power while it writes must not hold up the others for long.
    "SET LOCAL idle_in_transaction_session_timeout = '60s'; "
    f"SET LOCAL lock_timeout = '{PATIENCE}s'"
)
# Seconds of silence after which a connection is dead. TCP cannot tell, if a proxy still answers.
_BEGIN_SILENCE, _SILENCE = 5, 30
_DEFAULTS = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 3,
    "tcp_user_timeout": 20_000,
}


class _Driver(psycopg.Connection):
    silence: float = _SILENCE

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        return super().wait(self._while_answered(gen), *arguments, **options)

    def _while_answered(self, exchange: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """psycopg resumes an exchange when its socket is ready, and at intervals if it is not."""
        answered = time.monotonic()
        try:
            awaited = next(exchange)
            while True:
                if ready := (yield awaited):
                    answered = time.monotonic()
                elif time.monotonic() - answered > self.silence:
                    raise psycopg.OperationalError(f"no answer for {self.silence:g} s")
                awaited = exchange.send(ready)
        except StopIteration as end:
            return end.value


class _Connection(Connection):
    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__(_Driver.connect(**settings, autocommit=True, prepare_threshold=None))

    def command(self, sql: str, silence: float) -> None:
        self._driver.silence = silence
        self._driver.execute(sql)
        self._driver.silence = _SILENCE

    def after_fork(self) -> None:
        # Or the server would not notice the death of a parent that holds the writers' lock.
        if self._driver is not None:
            with suppress(psycopg.Error, OSError):
                os.close(self._driver.fileno())
        super().after_fork()

    def _execute(self, sql: str, values: Sequence[object]) -> Rows:
        cursor = self._driver.execute(sql.replace("?", "%s"), values, binary=True)
        return cursor.fetchall() if cursor.description else []


class Postgres(Database):
    BYTES, NUMBER = "bytea", "bigint"
    HAS_VECTORS = True

    def __init__(self, url: str) -> None:
        try:
            self._settings: dict[str, Any] = _DEFAULTS | psycopg.conninfo.conninfo_to_dict(url)
        except psycopg.Error:
            # Its message may quote the password.
            raise GalleryError("this is not a valid PostgreSQL URL") from None
        if "@" in (host := self._settings.get("host", "")):
            raise GalleryError("in a PostgreSQL URL, write a password's @ as %40")
        super().__init__(f"postgresql://{host}/{self._settings.get('dbname', '')}", psycopg.Error)
        self._idle: list[_Connection] = []
        forks.watch(self)

    def holds_gallery(self, connection: Connection) -> bool:
        sql = "SELECT 1 FROM pg_class WHERE relname = 'edgefq_facts' AND pg_table_is_visible(oid)"
        return bool(connection.run(sql))

    def close(self) -> None:
        super().close()
        self._close_idle()

    def after_fork(self) -> None:
        self._idle.clear()

    @contextmanager
    def _transaction(self, writing: bool) -> Iterator[Connection]:
        connection = self._begun(_BEGIN_WRITING if writing else _BEGIN_READING)
        try:
            if writing:
                lock = f"SELECT pg_advisory_xact_lock({_WRITERS_LOCK})"
                connection.command(lock, PATIENCE + _SILENCE)
            yield connection
            connection.run("COMMIT")
        except BaseException:
            connection.close()
            raise
        self._idle.append(connection)
        if self._closed:
            self._close_idle()

    def _begun(self, begin: str) -> _Connection:
        try:
            connection, reused = self._idle.pop(), True
        except IndexError:
            connection, reused = _Connection(self._settings), False
        try:
            connection.command(begin, _BEGIN_SILENCE if reused else _SILENCE)
            return connection
        except BaseException as error:
            connection.close()
            if not (reused and isinstance(error, psycopg.Error)):
                raise
        self._close_idle()  # what ended one, such as a restart, has ended them all
        return self._begun(begin)

    def _close_idle(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()
