"""Which files a command reads, and where it writes what it makes of each."""

from pathlib import Path

from ..evaluation.datasets import image_files

OVERLAY_SUFFIX = ".overlay.jpg"
ENHANCED_SUFFIX = ".enhanced.png"


def input_files(paths: list[Path], made: str) -> list[Path]:
    """Folders give their images, without those that the command itself `made` before.

    A folder with no images stands for itself, so that it is reported like any unreadable file.
    """
    files = []
    for path in paths:
        found = image_files(path) if path.is_dir() else []
        files += [file for file in found if not file.name.endswith(made)] or [path]
    return files


def output_paths(files: list[Path], folder: Path, suffix: str) -> dict[Path, Path]:
    """Files of one name in different folders are numbered, and no input is written over."""
    folder.mkdir(parents=True, exist_ok=True)
    taken = {file.name.lower() for file in files}
    paths = {}
    for file in files:
        name, number = file.stem + suffix, 1
        while name.lower() in taken:
            number += 1
            name = f"{file.stem}-{number}{suffix}"
        taken.add(name.lower())
        paths[file] = folder / name
    return paths
