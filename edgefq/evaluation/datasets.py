"""Labelled images: a CSV manifest, or a folder of `<finger>_<impression>` files."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import ArgumentError
from ..images.formats import has_image_suffix
from .tables import Row, read_table

MANIFEST_COLUMNS = ("path", "finger", "subject", "split", "dpi")


@dataclass(frozen=True)
class LabelledImage:
    path: Path
    finger: str
    subject: str
    split: str | None = None
    dpi: float | None = None


def image_files(folder: Path) -> list[Path]:
    """The images in a folder and below, in order, without hidden files and folders."""
    return sorted(
        path
        for path in folder.rglob("*")
        if has_image_suffix(path)
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def read_dataset(source: Path) -> list[LabelledImage]:
    """Reads a manifest, a folder that holds `manifest.csv`, or a folder of named images."""
    manifest = source / "manifest.csv" if source.is_dir() else source
    if source.is_dir() and not manifest.exists():
        images = [_from_name(path, source) for path in image_files(source)]
    else:
        images = [_from_row(row) for row in read_table(manifest, MANIFEST_COLUMNS[:2])]
    if not images:
        raise ArgumentError(f"{source} holds no images")
    return images


def _from_name(path: Path, folder: Path) -> LabelledImage:
    name = path.stem.rpartition("_")[0]
    if not name:
        raise ArgumentError(f"{path} is not named <finger>_<impression>, and there is no manifest")
    finger = path.relative_to(folder).with_name(name).as_posix()
    return LabelledImage(path, finger, subject=finger)


def _from_row(row: Row) -> LabelledImage:
    subject, finger = row.cells.get("subject"), row.cells["finger"]
    return LabelledImage(
        row.source.parent / row.path("path"),
        # Labs often number fingers 1 to 10 within each subject.
        finger=f"{subject}/{finger}" if subject else finger,
        subject=subject or finger,
        split=row.cells.get("split", "").lower() or None,
        dpi=row.number("dpi", if_empty=0) or None,
    )
