"""Connections and transactions, whichever the database."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from ..errors import GalleryError
from . import forks

PATIENCE = 120  # seconds for others' transactions to finish

Rows = list[tuple[Any, ...]]


class Connection(ABC):
    """It belongs to the process that made it. In a forked child it is as good as closed."""

    def __init__(self, driver: Any) -> None:
        self._driver = driver
        forks.watch(self)

    def run(self, sql: str, *values: object) -> Rows:
        """`sql` marks its values with question marks."""
        if self._driver is None:
            raise GalleryError("a forked child cannot finish its parent's call to a gallery")
        return self._execute(sql, values)

    def among(self, sql: str, values: Sequence[object]) -> Rows:
        """For SQL that ends with IN."""
        return self.run(f"{sql} ({', '.join('?' * len(values))})", *values)

    def close(self) -> None:
        """Rolls back whatever is not committed."""
        with forks.no_fork:
            driver, self._driver = self._driver, None
            if driver is not None:
                driver.close()

    def after_fork(self) -> None:
        forks.never_close(self._driver)
        self._driver = None

    @abstractmethod
    def _execute(self, sql: str, values: Sequence[object]) -> Rows: ...


class Database(ABC):
    BYTES: str  # the type of a column of them
    NUMBER: str
    HAS_VECTORS: bool  # whether it can search embeddings itself

    def __init__(self, name: str, error_type: type[Exception]) -> None:
        self.name = name  # for messages, so without a password
        self._error_type = error_type
        self._closed = False

    @contextmanager
    def transaction(self, writing: bool = False) -> Iterator[Connection]:
        """On a snapshot, or as the only writer. It is committed unless the block raises."""
        if self._closed:
            raise GalleryError(f"{self.name} has been closed")
        try:
            with self._transaction(writing) as connection:
                yield connection
        except self._error_type as error:
            raise GalleryError(f"{self.name}: {str(error).strip()}") from error

    def close(self) -> None:
        self._closed = True

    @abstractmethod
    def holds_gallery(self, connection: Connection) -> bool:
        """False if one can be made here. Raises if something else is in the way."""

    def prepare(self) -> None:  # noqa: B027
        """For once the gallery is known to be one that this version may change."""

    @abstractmethod
    def _transaction(self, writing: bool) -> AbstractContextManager[Connection]: ...
