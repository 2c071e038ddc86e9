"""`edgefq gallery`"""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ..assessor import Assessor
from ..errors import ArgumentError, NoFingerError
from ..gallery import Gallery
from ..gallery.enrolment import enrolment_templates, other_owners
from ..gallery.gallery import DEFAULT_FPIR
from . import options
from .keys import read_key
from .terminal import print_table

gallery = typer.Typer(help="Enrol people, and identify them among all.", no_args_is_help=True)

Location = Annotated[str, typer.Argument(metavar="GALLERY", help="A file, or a postgresql:// URL.")]
Id = Annotated[str, typer.Argument(metavar="ID", help="Any text.")]
Images = Annotated[list[Path], typer.Argument(help="Photos or contact prints of one person.")]


@gallery.command()
def enroll(
    location: Location,
    person: Id,
    images: Images,
    key_file: options.KeyFileOption = None,
    kind: options.KindOption = "auto",
    dpi: options.DpiOption = None,
    model: options.ModelOption = None,
) -> None:
    """Add every finger in the images to an id. Adds none, and exits with 1, if one is poor."""
    assessor = Assessor(model)
    with Gallery(location, key=read_key(key_file), model=model) as opened:
        templates = []
        for image in images:
            try:
                templates += enrolment_templates(opened, assessor, image, kind, dpi)
            except NoFingerError as error:
                print(f"edgefq: nothing was enrolled. {image}: {error}", file=sys.stderr)
                raise typer.Exit(1) from None
        for hit in other_owners(opened, person, templates):
            warning = f"a finger is already enrolled as {hit.id!r} (score {hit.score:.0f})"
            print(f"edgefq: warning: {warning}", file=sys.stderr)
        opened.add(person, templates)
        total = len(opened.templates(person))
        print(f"Templates added to {person!r}: {len(templates)}, making {total}")


@gallery.command()
def identify(
    location: Location,
    images: Images,
    top: Annotated[int, typer.Option("--top", "-k", min=1, help="How many ids to show.")] = 5,
    fpir: Annotated[
        float, typer.Option(help="The share of strangers who may match.")
    ] = DEFAULT_FPIR,
    as_json: options.JsonOption = False,
    key_file: options.KeyFileOption = None,
    kind: options.KindOption = "auto",
    dpi: options.DpiOption = None,
    threads: options.ThreadsOption = None,
) -> None:
    """Find whose fingers these are. Exits with 0 for a match, 1 for none, 2 on an error."""
    with Gallery(location, key=read_key(key_file), create=False, threads=threads) as opened:
        probe = []
        for image in images:
            try:
                probe += opened.matcher.templates(image, kind=kind, dpi=dpi)
            except NoFingerError as error:
                raise NoFingerError(f"{image}: {error}") from None
        hits = opened.search(probe, top, fpir=fpir)
    if as_json:
        for hit in hits:
            print(json.dumps(asdict(hit) | {"score": round(hit.score, 2)}))
    else:
        rows = ((hit.id, f"{hit.score:.1f}", "yes" if hit.is_match else "no") for hit in hits)
        print_table(("Id", "Score", "Match"), rows)
    raise typer.Exit(0 if hits and hits[0].is_match else 1)


@gallery.command("list")
def list_ids(
    location: Location, as_json: options.JsonOption = False, key_file: options.KeyFileOption = None
) -> None:
    """Show each id and how many templates it has."""
    with Gallery(location, key=read_key(key_file), create=False) as opened:
        counts = opened.counts()
    if as_json:
        for person, count in counts.items():
            print(json.dumps({"id": person, "templates": count}))
    else:
        rows = ((person, str(count)) for person, count in counts.items())
        print_table(("Id", "Templates"), rows, f"ids: {len(counts)}, model {opened.model_id}")


@gallery.command()
def remove(location: Location, person: Id, key_file: options.KeyFileOption = None) -> None:
    """Erase an id and all its templates."""
    with Gallery(location, key=read_key(key_file), create=False) as opened:
        print(f"Templates of {person!r} erased: {opened.remove(person)}")


@gallery.command()
def export(
    location: Location,
    out: Annotated[Path, typer.Argument(help="A new file, which is itself a gallery.")],
    key_file: options.KeyFileOption = None,
    out_key_file: Annotated[
        Path | None, typer.Option(help="Encrypt the copy with this key instead.")
    ] = None,
) -> None:
    """Write a consistent copy, while others go on using the gallery."""
    with Gallery(location, key=read_key(key_file), create=False) as opened:
        opened.export(out, key=read_key(out_key_file))
    print(f"Wrote {out}")


@gallery.command("import")
def import_gallery(
    location: Location,
    source: Annotated[str, typer.Argument(help="An export, or any other gallery.")],
    same_people: Annotated[
        bool, typer.Option("--same-people", help="An id in both galleries is one person.")
    ] = False,
    key_file: options.KeyFileOption = None,
    source_key_file: Annotated[Path | None, typer.Option(help="The source's key.")] = None,
) -> None:
    """Add all of another gallery's templates, or none."""
    if source_key_file and not key_file:
        raise ArgumentError("an encrypted source is imported only into a gallery with a --key-file")
    with Gallery(source, key=read_key(source_key_file), create=False) as other:
        model = other.runtime
        with Gallery(location, key=read_key(key_file), model=model) as opened:
            print(f"Templates imported: {opened.merge(other, same_people=same_people)}")
