"""Labelled images: a CSV manifest, or a folder of `<finger>_<impression>` files."""

import logging
import os
import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import ArgumentError
from ..images.formats import has_image_suffix
from ..images.unpacking import is_record
from .tables import Row, plain_text, read_table

MANIFEST_COLUMNS = ("path", "finger", "subject", "split", "dpi")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LabelledImage:
    path: Path
    finger: str
    subject: str
    split: str | None = None
    dpi: float | None = None


def image_files(folder: Path, skipped: list[Path] | None = None) -> list[Path]:
    """The images in a folder and below, in order.

    All else that is not hidden is logged, and added to `skipped`.
    """

    def skip(path: Path, cause: str | None) -> None:
        _log.warning("skipped %r: %s", str(path), cause)
        if skipped is not None:
            skipped.append(path)

    images = []
    for parent, folders, files in os.walk(folder, onerror=lambda e: skip(e.filename, e.strerror)):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for link in filter(Path.is_symlink, (Path(parent, name) for name in folders)):
            skip(link, "it is a link to a folder; name it to have it searched")
        for path in (Path(parent, name) for name in sorted(files) if not name.startswith(".")):
            if has_image_suffix(path) or is_record(path):
                images.append(path)
            else:
                skip(path, "its suffix is not that of an image format that can be read")
    return sorted(images)


def read_dataset(source: Path) -> list[LabelledImage]:
    """Reads a manifest, a folder that holds `manifest.csv`, or a folder of named images."""
    manifest = source / "manifest.csv" if source.is_dir() else source
    if source.is_dir() and not manifest.exists():
        images = [_from_name(path, source) for path in image_files(source)]
    else:
        images = [_from_row(row) for row in read_table(manifest, MANIFEST_COLUMNS[:2])]
    if not images:
        raise ArgumentError(f"{source} holds no images")
    spellings: dict[str, str] = {}
    for finger in dict.fromkeys(image.finger for image in images):
        loosely = re.sub(r"(?<![\d.])0+(?=\d)|\.0+\b", "", finger.casefold())
        if (first := spellings.setdefault(loosely, finger)) != finger:
            _log.warning("%s: %r and %r are taken for different fingers", source, first, finger)
    return images


def _from_name(path: Path, folder: Path) -> LabelledImage:
    name = path.stem.rpartition("_")[0]
    if not name:
        raise ArgumentError(f"{path} is not named <finger>_<impression>, and there is no manifest")
    finger = plain_text(path.relative_to(folder).with_name(name).as_posix())
    return LabelledImage(path, finger, subject=finger)


def _from_row(row: Row) -> LabelledImage:
    subject, finger = row.text("subject"), row.text("finger")
    return LabelledImage(
        row.source.parent / row.path("path"),
        # Labs often number fingers 1 to 10 within each subject.
        finger=f"{subject}/{finger}" if subject else finger,
        subject=subject or finger,
        split=row.text("split").lower().rstrip(".") or None,
        dpi=row.number("dpi", if_empty=0) or None,
    )
