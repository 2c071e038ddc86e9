"""`edgefq gallery enroll`"""

import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from ...assessor import Assessor
from ...errors import DuplicateFingerError, PoorFingerError
from ...fingers.names import FingerName
from ...gallery import Gallery
from ...results import Finger
from .. import options
from ..keys import read_key
from .arguments import Id, Images, Location


def enroll(
    location: Location,
    person: Id,
    images: Images,
    names: Annotated[
        list[FingerName] | None,
        typer.Option("--finger", case_sensitive=False, help="Each finger's name. Repeatable."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Erase what the id has of the same fingers.")
    ] = False,
    allow_duplicates: Annotated[
        bool, typer.Option("--allow-duplicates", help="Even if another id has a finger.")
    ] = False,
    keep_crops: Annotated[
        bool, typer.Option("--keep-crops", help="From now on, for `migrate`. Needs a key.")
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
) -> None:
    """Add every finger in the images to an id, or none: a poor or duplicate one exits with 1."""
    assessor = Assessor(model, threshold=threshold, enrolment_threshold=threshold)
    fingers: list[Finger] = []
    sources: list[Path] = []
    for image in images:
        result = assessor.assess(image, kind=kind, dpi=dpi, hand=hand, mirrored=mirrored)
        if not result.fingers:
            _refuse(
                ". ".join([f"{image}: no finger was found", *(x.text for x in result.feedback)])
            )
        fingers += result.fingers
        sources += [image] * len(result.fingers)
    with Gallery(location, key=read_key(key_file), model=model, keep_crops=keep_crops) as opened:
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
