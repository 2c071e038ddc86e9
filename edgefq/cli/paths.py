"""Which files a command reads, and where it writes what it makes of each."""

import logging
from functools import cache
from itertools import count
from pathlib import Path

from ..evaluation.datasets import image_files
from ..system.outputs import Output, content_origin, origin_of

OVERLAY_SUFFIX = ".overlay.jpg"
ENHANCED_SUFFIX = ".enhanced.png"

_log = logging.getLogger(__name__)


def input_files(paths: list[Path], made: str, skipped: list[Path] | None = None) -> list[Path]:
    """Folders give their images, without those that the command itself `made` before.

    A folder with no images stands for itself, so that it is reported like any unreadable file.
    """
    files = []
    for path in paths:
        found = image_files(path, skipped) if path.is_dir() else []
        files += [file for file in found if not file.name.endswith(made)] or [path]
    return files


def outputs_for(files: list[Path], folder: Path, suffix: str, overwrite: bool) -> list[Output]:
    """A name that another image's output has, or any other file, gives way to a numbered one."""
    folder.mkdir(parents=True, exist_ok=True)
    taken, known_origin = {file.name.lower() for file in files}, cache(origin_of)
    outputs = []
    for file in files:
        origin, kept = content_origin(suffix, file), None
        for number in count(1):
            path = folder / f"{file.stem}{f'-{number}' * (number > 1)}{suffix}"
            if path.name.lower() in taken:
                continue
            if overwrite or not path.exists() or known_origin(path) == origin:
                break
            kept = kept or path
        if kept:
            _log.warning("%r is another file, so %r goes to %r", str(kept), str(file), path.name)
        taken.add(path.name.lower())
        outputs.append(Output(path, origin, overwrite))
    return outputs
