"""Who did what with the gallery, as lines of JSON. It holds ids, but no image or template."""

import json
import os
from datetime import datetime, timezone
from pathlib import Path

from ..errors import ArgumentError

_LINE_START = b'{"time": '


class AuditLog:
    def __init__(self, path: Path) -> None:
        self._path = path
        if path.is_file():
            with path.open("rb") as file:
                if file.read(len(_LINE_START)) not in (b"", _LINE_START):
                    raise ArgumentError(f"{path} exists, and is not an audit log: name another")
        self._append("")  # so that a wrong path stops the server from starting

    def record(self, **event: object) -> None:
        time = datetime.now(timezone.utc).isoformat(timespec="milliseconds")
        self._append(json.dumps({"time": time, **event}) + "\n")

    def _append(self, text: str) -> None:
        """Opened each time, so that the file can be rotated."""
        with open(self._path, "a", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(text)
