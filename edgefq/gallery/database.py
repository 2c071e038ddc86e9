"""Transactions on a pool of connections, whichever the database."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from ..errors import GalleryError


class Transaction:
    def __init__(self, execute: Callable[[str, Sequence[object]], Any]) -> None:
        self._execute = execute

    def run(self, sql: str, *values: object) -> Any:
        """The cursor. `sql` marks its values with question marks."""
        return self._execute(sql, values)

    def among(self, sql: str, values: Sequence[object]) -> Any:
        """For SQL that ends with IN."""
        return self.run(f"{sql} ({', '.join('?' * len(values))})", *values)


class Database(ABC):
    BYTES: str  # the type of a column of them
    NUMBER: str
    BEGIN_READING: Sequence[str]  # on a snapshot
    BEGIN_WRITING: Sequence[str]  # as the only writer
    HAS_VECTORS: bool  # whether it can search embeddings itself

    def __init__(self, name: str, error_type: type[Exception]) -> None:
        self.name = name  # for messages, so without a password
        self._error_type = error_type
        self._idle: list[Any] = []
        self._closed = False

    @contextmanager
    def transaction(self, writing: bool = False) -> Iterator[Transaction]:
        with self._connection(self.BEGIN_WRITING if writing else self.BEGIN_READING) as connection:
            yield Transaction(partial(self._execute, connection))
            connection.execute("COMMIT")

    def close(self) -> None:
        self._closed = True
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    @abstractmethod
    def holds_gallery(self, transaction: Transaction) -> bool:
        """False if one can be made here. Raises if something else is in the way."""

    @abstractmethod
    def prepare(self) -> None:
        """For once the gallery is known to be one that this version may change."""

    @abstractmethod
    def forget_history(self) -> None:
        """Drops whatever the database keeps of overwritten rows, as far as a client can."""

    @abstractmethod
    def _connect(self) -> Any: ...

    def _execute(self, connection: Any, sql: str, values: Sequence[object]) -> Any:
        return connection.execute(sql, values)

    @contextmanager
    def _connection(self, first: Sequence[str] = ()) -> Iterator[Any]:
        if self._closed:
            raise GalleryError(f"{self.name} has been closed")
        try:
            connection = self._started(first)
            try:
                yield connection
            except BaseException:
                connection.close()  # which rolls back, whatever state it is in
                raise
        except self._error_type as error:
            raise GalleryError(f"{self.name}: {str(error).strip()}") from error
        self._idle.append(connection)
        if self._closed:
            self.close()

    def _started(self, statements: Sequence[str]) -> Any:
        while True:
            try:
                connection, reused = self._idle.pop(), True
            except IndexError:
                connection, reused = self._connect(), False
            try:
                for statement in statements:
                    connection.execute(statement)
                return connection
            except self._error_type:
                lost = reused and getattr(connection, "closed", False)  # as when a server restarts
                connection.close()
                if not lost:
                    raise
