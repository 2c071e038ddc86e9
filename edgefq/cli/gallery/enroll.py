"""`edgefq gallery enroll`"""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from ...assessor import Assessor
from ...errors import ArgumentError, DuplicateFingerError, PoorFingerError
from ...fingers.hints import HintOptions, Hints
from ...gallery import Gallery
from ...results import Finger
from ...runtime.threads import every_core
from .. import options
from ..forms import NamesOption
from ..keys import read_key
from ..paths import input_files
from .arguments import Location
from .folder import FolderEnrolment, RecordFolder


def enroll(
    location: Location,
    person: Annotated[
        str,
        typer.Argument(
            metavar="ID|FOLDER",
            help="An id for the images; or, without images, a folder of many people.",
        ),
    ],
    images: Annotated[
        list[Path] | None, typer.Argument(help="Photos, prints or records of one person.")
    ] = None,
    names: NamesOption = None,
    by_folder: Annotated[
        bool, typer.Option("--by-folder", help="Each folder within FOLDER is one person.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Erase the id's earlier templates of these fingers.")
    ] = False,
    allow_duplicates: Annotated[
        bool,
        typer.Option("--allow-duplicates", help="Enrol even if another id has one of the fingers."),
    ] = False,
    keep_crops: Annotated[
        bool,
        typer.Option("--keep-crops", help="Keep crops from now on, for `migrate`. Needs a key."),
    ] = False,
    threshold: Annotated[
        float | None,
        typer.Option(min=0, max=100, help="The lowest score to enrol; by default the model's."),
    ] = None,
    key_file: options.KeyFileOption = None,
    kind: options.KindOption = "auto",
    dpi: options.DpiOption = None,
    hand: options.HandOption = None,
    mirrored: options.MirroredOption = False,
    model: options.ModelOption = None,
    threads: Annotated[
        int | None, typer.Option(min=1, help="CPU threads; by default one per core.")
    ] = None,
) -> None:
    """Enrol the fingers in the images. If one is poor or a duplicate, enrol none and exit with 1.

    Given only a folder, enrol each file in it under its name, and report any that is left out.
    """
    if not images and not (person and Path(person).is_dir()):
        raise ArgumentError(f"give an id and its images, or a folder: {person!r} is not one")
    if by_folder if images else names:
        raise ArgumentError("--by-folder is for a folder of people, and --finger for one id")
    hints = HintOptions(kind=kind, dpi=dpi, hand=hand, mirrored=mirrored)
    Hints(**hints)  # refuses wrong ones before a gallery is made
    threads = threads or every_core()
    assessor = Assessor(model, threads=threads, threshold=threshold, enrolment_threshold=threshold)
    open_gallery = partial(
        Gallery,
        location,
        key=read_key(key_file),
        model=model,
        threads=threads,
        keep_crops=keep_crops,
    )
    if not images:
        records = RecordFolder(Path(person), by_folder)
        with open_gallery() as opened:
            enrolment = FolderEnrolment(
                opened, assessor, hints, replace=replace, allow_duplicates=allow_duplicates
            )
            raise typer.Exit(0 if enrolment.run(records) else 1)

    fingers: list[Finger] = []
    sources: list[Path] = []
    files = input_files(images)
    for image, result in zip(files, assessor.assess_many(files, **hints), strict=True):
        if not result.fingers:
            _refuse(
                ". ".join([f"{image}: no finger was found", *(x.text for x in result.feedback)])
            )
        fingers += result.fingers
        sources += [image] * len(result.fingers)
    with open_gallery() as opened:
        try:
            done = opened.enroll(
                person,
                fingers,
                names=names or None,
                replace=replace,
                allow_duplicates=allow_duplicates,
            )
        except PoorFingerError as error:
            _refuse(f"{sources[error.index]}: {error}")
        except DuplicateFingerError as error:
            _refuse(f"{error}. If that is meant, pass --allow-duplicates")
        for hit in done.duplicates:
            warning = f"a finger is already enrolled as {hit.id!r} (score {hit.score:.0f})"
            print(f"edgefq: warning: {warning}", file=sys.stderr)
        instead = f" in place of {done.replaced}" if done.replaced else ""
        total = len(opened.templates(person))
        print(f"Templates added to {person!r}: {done.added}{instead}, making {total}")


def _refuse(cause: str) -> NoReturn:
    print(f"edgefq: nothing was enrolled: {cause}", file=sys.stderr)
    raise typer.Exit(1)
