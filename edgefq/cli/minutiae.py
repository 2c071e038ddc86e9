"""`edgefq minutiae`"""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..errors import ArgumentError, Error
from ..matching.minutiae import Minutiae
from ..minutiae_extractor import MinutiaeExtractor
from ..records.minutiae_record import Standard
from ..runtime.threads import every_core, map_ahead
from ..system.files import check_output, write_atomically
from . import options
from .paths import OutputNames, input_files
from .terminal import with_progress

_SUFFIX = ".fmr"


def minutiae(
    paths: options.PathsArgument,
    out: Annotated[
        Path, typer.Option("--out", "-o", help="A folder, or for one finger a file such as a.fmr.")
    ],
    standard: Annotated[
        Standard, typer.Option("--format", help="The records' standard.")
    ] = "iso-2005",
    overwrite: options.OverwriteOption = False,
    kind: options.KindOption = "auto",
    dpi: options.DpiOption = None,
    hand: options.HandOption = None,
    mirrored: options.MirroredOption = False,
    model: options.ModelOption = None,
    backend: options.BackendOption = "auto",
    precision: options.PrecisionOption = "auto",
    threads: Annotated[
        int | None, typer.Option(min=1, help="CPU threads; by default one per core.")
    ] = None,
) -> None:
    """Write a standard minutiae record for each finger. Exits with 1 if an image is left out."""
    files = input_files(paths, made=_SUFFIX)
    if is_one_file := bool(out.suffix) and not out.is_dir():
        check_output(out, files)
        if len(files) > 1:
            raise ArgumentError(
                f"{out} is one file, and there are {len(files)} images: name a folder"
            )
    threads = threads or every_core()
    extractor = MinutiaeExtractor(model, backend=backend, precision=precision, threads=threads)
    names = OutputNames(out, files, overwrite)

    def records_of(file: Path) -> dict[str, bytes] | Error:
        try:
            found = extractor.extract_all(file, kind=kind, dpi=dpi, hand=hand, mirrored=mirrored)
            return {
                _stem(file, x, n, len(found)): x.to_bytes(standard) for n, x in enumerate(found)
            }
        except ArgumentError:
            raise
        except Error as error:
            return error

    failed, results = False, map_ahead(records_of, files, threads)
    for file, records in zip(with_progress(files, "Extracting"), results, strict=True):
        if isinstance(records, Error):
            print(f"edgefq: skipped {file}: {records}", file=sys.stderr)
            failed = True
        elif is_one_file:
            _write_one(out, list(records.values()), overwrite)
        else:
            for stem, record in records.items():
                path = names.take(file, stem, _SUFFIX, partial(_holds, record=record))
                if not _holds(path, record):
                    write_atomically(path, record, replace=overwrite)
    raise typer.Exit(1 if failed else 0)


def _stem(file: Path, finger: Minutiae, index: int, count: int) -> str:
    if count == 1:
        return file.stem
    return f"{file.stem}.{finger.name.value.lower() if finger.name else index + 1}"


def _write_one(path: Path, records: list[bytes], overwrite: bool) -> None:
    if len(records) > 1:
        raise ArgumentError(
            f"{path} is one file, and there are {len(records)} fingers: name a folder"
        )
    if not overwrite and path.exists() and not _holds(path, records[0]):
        raise ArgumentError(f"{path} holds something else: name another file, or pass --overwrite")
    write_atomically(path, records[0])


def _holds(path: Path, record: bytes) -> bool:
    """Other systems refuse a record with a mark after it, so an output is known by its bytes."""
    return path.is_file() and path.stat().st_size == len(record) and path.read_bytes() == record
