"""Where a gallery may be, and the database that is there."""

import os
from pathlib import Path

from ..errors import ArgumentError
from ..system.extras import require
from .database import Database
from .sqlite import Sqlite

Location = str | os.PathLike[str]


def open_database(location: Location, create: bool) -> Database:
    if isinstance(location, str) and location.startswith(("postgresql://", "postgres://")):
        require("psycopg", extra="postgres")
        from .postgres import Postgres

        return Postgres(location)
    if not is_path(location):
        raise ArgumentError("a gallery is at a file's path, or at a postgresql:// URL")
    return Sqlite(Path(location), create)


def is_path(location: Location) -> bool:
    return isinstance(location, str | os.PathLike) and "://" not in os.fspath(location)
