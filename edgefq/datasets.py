"""Labelled images: a CSV manifest, or a folder of `<finger>_<impression>` files."""

import csv
from dataclasses import dataclass
from pathlib import Path

from .errors import ArgumentError
from .frame import IMAGE_SUFFIXES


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
        if path.suffix.lower() in IMAGE_SUFFIXES
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def read_dataset(source: Path) -> list[LabelledImage]:
    """Reads a manifest, a folder that holds `manifest.csv`, or a folder of named images."""
    manifest = source / "manifest.csv" if source.is_dir() else source
    if source.is_dir() and not manifest.exists():
        images = [_from_name(path, source) for path in image_files(source)]
    else:
        images = _from_manifest(manifest)
    if not images:
        raise ArgumentError(f"{source} holds no images")
    return images


def _from_name(path: Path, folder: Path) -> LabelledImage:
    name = path.stem.rpartition("_")[0]
    if not name:
        raise ArgumentError(f"{path} is not named <finger>_<impression>, and there is no manifest")
    finger = path.relative_to(folder).with_name(name).as_posix()
    return LabelledImage(path, finger, subject=finger)


def _from_manifest(manifest: Path) -> list[LabelledImage]:
    images = []
    for line, row in read_table(manifest, ("path", "finger")):
        try:
            dpi = float(row["dpi"].replace(",", ".")) if row.get("dpi") else None
        except ValueError:
            raise ArgumentError(
                f"{manifest}, line {line}: the dpi {row['dpi']!r} is not a number"
            ) from None
        subject = row.get("subject") or row["finger"]
        # Labs often number fingers 1 to 10 within each subject.
        finger = f"{subject}/{row['finger']}" if row.get("subject") else row["finger"]
        path = manifest.parent / row["path"].replace("\\", "/")
        images.append(
            LabelledImage(path, finger, subject, row.get("split", "").lower() or None, dpi)
        )
    return images


def read_table(path: Path, required: tuple[str, ...]) -> list[tuple[int, dict[str, str]]]:
    """Numbered rows of a CSV file as spreadsheets save it, under lower-case column names."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise ArgumentError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from None
    except OSError as error:
        raise ArgumentError(f"cannot read {path}: {error.strerror}") from error

    for delimiter in ",;\t":
        header: list[str] = []
        table = []
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        for cells in ([cell.strip() for cell in row] for row in reader):
            if not header:
                names = [cell.lower() for cell in cells]
                header = names if set(required) <= set(names) else []
            elif any(cells):
                row = dict(zip(header, cells, strict=False))
                if empty := [name for name in required if not row.get(name)]:
                    raise ArgumentError(f"{path}, line {reader.line_num}: {empty[0]} is empty")
                table.append((reader.line_num, row))
        if header:
            return table
    raise ArgumentError(f"{path} needs a header row with the columns {' and '.join(required)}")
