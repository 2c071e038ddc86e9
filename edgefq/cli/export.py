"""`edgefq export`"""

import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from ..assessor import Assessor
from ..capture.saving import save_fingers
from ..errors import ArgumentError, NoFingerError
from ..matcher import Matcher
from ..results import Finger
from ..system.files import check_empty
from . import options
from .forms import FORMS_HELP, NamesOption, PixelsOption, parsed_forms


def export(
    images: Annotated[list[Path], typer.Argument(help="Photos, prints or records of one person.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="A new folder.")],
    save: Annotated[list[str] | None, typer.Option(help=f"{FORMS_HELP} By default ansi.")] = None,
    pixels: PixelsOption = "auto",
    names: NamesOption = None,
    fields: Annotated[
        list[str] | None,
        typer.Option(
            "--field",
            metavar="TAG=TEXT",
            help="Set an ANSI/NIST field, such as 1.004=CAR. Repeatable.",
        ),
    ] = None,
    allow_poor: Annotated[
        bool, typer.Option("--allow-poor", help="Also export fingers that are too poor to enrol.")
    ] = False,
    kind: options.KindOption = "auto",
    dpi: options.DpiOption = None,
    hand: options.HandOption = None,
    mirrored: options.MirroredOption = False,
    model: options.ModelOption = None,
    backend: options.BackendOption = "auto",
    precision: options.PrecisionOption = "auto",
    threads: options.ThreadsOption = None,
) -> None:
    """Write fingers for another system. If one is too poor, write nothing and exit with 1."""
    forms, ansi_fields = parsed_forms(save or ["ansi"]), _parsed_fields(fields or [])
    check_empty(out)
    assessor = Assessor(model, backend=backend, precision=precision, threads=threads)
    results = assessor.assess_many(images, kind=kind, dpi=dpi, hand=hand, mirrored=mirrored)
    fingers: list[Finger] = []
    for image, result in zip(images, results, strict=True):
        if not result.fingers:
            _refuse(f"{image}: no finger was found")
        fingers += result.fingers
    try:
        saved = save_fingers(
            out,
            fingers,
            forms,
            Matcher(assessor.runtime),
            pixels=pixels,
            names=names or None,
            ansi_fields=ansi_fields,
            allow_poor=allow_poor,
        )
    except NoFingerError as error:
        _refuse(str(error))
    print(*saved, sep="\n")


def _parsed_fields(fields: list[str]) -> dict[str, str]:
    if wrong := [field for field in fields if "=" not in field]:
        raise ArgumentError(f"--field takes TAG=TEXT, such as 1.004=CAR, not {wrong[0]!r}")
    return dict(field.split("=", 1) for field in fields)


def _refuse(cause: str) -> NoReturn:
    print(f"edgefq: nothing was exported: {cause}", file=sys.stderr)
    raise typer.Exit(1)
