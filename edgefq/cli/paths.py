"""Which files a command reads, and where it writes what it makes of each."""

import logging
from collections.abc import Callable
from functools import cache
from itertools import count
from pathlib import Path

from ..evaluation.datasets import image_files
from ..system.outputs import Output, content_origin, origin_of

OVERLAY_SUFFIX = ".overlay.jpg"
ENHANCED_SUFFIX = ".enhanced.png"

_log = logging.getLogger(__name__)


def input_files(
    paths: list[Path], made: str | None = None, skipped: list[Path] | None = None
) -> list[Path]:
    """Folders give their images, without those that the command itself `made` before.

    A folder with no images stands for itself, so that it is reported like any unreadable file.
    """
    files = []
    for path in paths:
        found = image_files(path, skipped) if path.is_dir() else []
        files += [file for file in found if not (made and file.name.endswith(made))] or [path]
    return files


class OutputNames:
    """A name that another image's output has, or any other file, gives way to a numbered one."""

    def __init__(self, folder: Path, inputs: list[Path], overwrite: bool) -> None:
        self._folder, self._overwrite = folder, overwrite
        self._taken = {file.name.lower() for file in inputs}

    def take(self, source: Path, stem: str, suffix: str, is_own: Callable[[Path], bool]) -> Path:
        """`is_own` says whether a file is the same output, from an earlier run."""
        kept = None
        for number in count(1):
            path = self._folder / f"{stem}{f'-{number}' * (number > 1)}{suffix}"
            if path.name.lower() in self._taken:
                continue
            if self._overwrite or not path.exists() or is_own(path):
                break
            kept = kept or path
        if kept:
            _log.warning("%r is another file, so %r goes to %r", str(kept), str(source), path.name)
        self._taken.add(path.name.lower())
        return path


def outputs_for(files: list[Path], folder: Path, suffix: str, overwrite: bool) -> list[Output]:
    folder.mkdir(parents=True, exist_ok=True)
    names, known_origin = OutputNames(folder, files, overwrite), cache(origin_of)

    def output(file: Path) -> Output:
        origin = content_origin(suffix, file)
        path = names.take(file, file.stem, suffix, lambda path: known_origin(path) == origin)
        return Output(path, origin, overwrite)

    return list(map(output, files))
