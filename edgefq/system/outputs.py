"""A command's output, which replaces only its own earlier output for the same input.

The file ends with a mark that readers pass over: a hash of its origin, and one of the rest of the
file, so that a file that someone has edited since is theirs.
"""

import hashlib
import os
import re
import secrets
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from ..errors import ArgumentError
from .files import check_output, new_file, write_atomically

_DIGITS = 24
_MARK = re.compile(rb"edgefq\.(\w{%d})\.(\w{%d})" % (_DIGITS, _DIGITS))
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"


@dataclass(frozen=True)
class Output:
    path: Path
    origin: str
    overwrite: bool = False

    def check(self, inputs: Iterable[Path] = ()) -> None:
        """For a command to call before its work, rather than fail after it."""
        check_output(self.path, inputs)
        if self.path.exists() and not self.overwrite and origin_of(self.path) != self.origin:
            raise ArgumentError(
                f"{self.path} exists, and is not this command's output for the same input: "
                "name another file, or pass --overwrite"
            )

    def write(self, content: bytes) -> None:
        _mark(file := BytesIO(content), self.path.suffix, self.origin)
        write_atomically(self.path, file.getvalue(), replace=self._is_replaced())

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """For a writer that needs a path."""
        with new_file(self.path, replace=self._is_replaced()) as partial:
            yield partial
            with partial.open("r+b") as file:
                _mark(file, self.path.suffix, self.origin)

    def adopt(self) -> None:
        """Marks the file, which the command has just written by other means."""
        with self.path.open("r+b") as file:
            _mark(file, self.path.suffix, self.origin)

    def _is_replaced(self) -> bool:
        existed = self.path.exists()
        self.check()
        return existed or self.overwrite


def named_origin(purpose: str, paths: Iterable[Path | None]) -> str:
    """For a report on some files or folders, which may be brought up to date when they change."""
    names = [purpose, *sorted({str(path.resolve()) for path in paths if path})]
    return _digest(BytesIO(os.fsencode("\0".join(names))))


def content_origin(purpose: str, source: Path) -> str:
    """For a picture made from another, whose name says little: cameras use theirs again."""
    with suppress(OSError):
        if source.is_file():
            with source.open("rb") as file:
                return _digest(BytesIO(f"{purpose} {_digest(file)}".encode()))
    return secrets.token_hex(_DIGITS // 2)  # a camera or a pipe never gives the same twice


def origin_of(path: Path) -> str | None:
    """None for any file but an unchanged output."""
    ending = len(_ending(path.suffix, "0" * _DIGITS, "0" * _DIGITS))
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                body = file.seek(-ending, os.SEEK_END)
                mark = _MARK.search(file.read())
                if mark and mark[2].decode() == _digest(file, body):
                    return mark[1].decode()
    return None


def _mark(file: BinaryIO, suffix: str, origin: str) -> None:
    body = file.seek(-len(_PNG_END) if suffix.lower() == ".png" else 0, os.SEEK_END)
    ending = _ending(suffix, origin, _digest(file, body))
    file.seek(body)
    file.write(ending)


def _ending(suffix: str, origin: str, digest: str) -> bytes:
    mark = f"edgefq.{origin}.{digest}".encode()
    if suffix.lower() == ".png":
        chunk = b"tEXtComment\0" + mark
        length, checksum = (struct.pack(">I", n) for n in (len(chunk) - 4, zlib.crc32(chunk)))
        return length + chunk + checksum + _PNG_END
    if suffix.lower() in (".html", ".htm", ".md"):
        return b"\n<!-- " + mark + b" -->\n"
    return struct.pack(">I", 8 + len(mark)) + b"free" + mark  # MP4's padding; others end before it


def _digest(file: BinaryIO, length: int = 2**62) -> str:
    file.seek(0)
    digest = hashlib.sha256()
    while part := file.read(min(length - file.tell(), 2**20)):
        digest.update(part)
    return digest.hexdigest()[:_DIGITS]
