"""Secrets come from files, since other users can see a command's arguments."""

from pathlib import Path

from ..errors import ArgumentError


def read_key(path: Path | None) -> str | None:
    try:
        return path.read_text(encoding="utf-8-sig").strip() if path else None
    except UnicodeDecodeError:
        raise ArgumentError(
            f"{path} is not UTF-8 text; `openssl rand -hex 32` makes a key"
        ) from None
