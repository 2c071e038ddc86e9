"""`edgefq gallery export`, `import` and `migrate`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ...errors import ArgumentError
from ...gallery import Gallery
from .. import options
from ..keys import read_key
from ..terminal import print_table
from .arguments import Location

Out = Annotated[Path, typer.Argument(help="A new file, which is itself a gallery.")]
OutKeyFile = Annotated[
    Path | None, typer.Option(help="Encrypt the new file with this key instead.")
]


def export(
    location: Location,
    out: Out,
    key_file: options.KeyFileOption = None,
    out_key_file: OutKeyFile = None,
) -> None:
    """Write a consistent copy, while others go on using the gallery."""
    with Gallery(location, key=read_key(key_file), create=False) as opened:
        opened.export(out, key=read_key(out_key_file))
    print(f"Wrote {out}")


def import_gallery(
    location: Location,
    source: Annotated[str, typer.Argument(help="An export, or any other gallery.")],
    same_people: Annotated[
        bool,
        typer.Option("--same-people", help="Treat an id that is in both galleries as one person."),
    ] = False,
    restore_erased: Annotated[
        bool, typer.Option("--restore-erased", help="Also import what was erased from GALLERY.")
    ] = False,
    key_file: options.KeyFileOption = None,
    source_key_file: Annotated[
        Path | None, typer.Option(help="A text file with the key of SOURCE.")
    ] = None,
) -> None:
    """Add the templates that another gallery has and this one lacks, in one transaction."""
    if source_key_file and not key_file:
        raise ArgumentError("an encrypted source is imported only into a gallery with a --key-file")
    with Gallery(source, key=read_key(source_key_file), create=False) as other:
        model = other.runtime
        with Gallery(location, key=read_key(key_file), model=model) as opened:
            added = opened.merge(other, same_people=same_people, restore_erased=restore_erased)
            print(f"Templates imported: {added}")
            if erased := len(set(other).difference(opened)):
                print(f"Ids left out, as they have been erased here: {erased}")


def migrate(
    location: Location,
    out: Out,
    as_json: options.JsonOption = False,
    key_file: options.KeyFileOption = None,
    out_key_file: OutKeyFile = None,
    model: options.ModelOption = None,
    threads: options.ThreadsOption = None,
) -> None:
    """Make a gallery for the current model from the kept crops, and list who must enrol again."""
    with Gallery(location, key=read_key(key_file), create=False, threads=threads) as opened:
        done = opened.migrate(out, model=model, key=read_key(out_key_file))
    if as_json:
        print(json.dumps(asdict(done)))
        return
    rows = [(person, "all fingers") for person in done.enrol_again]
    rows += [(person, "some fingers") for person in done.incomplete]
    if rows:
        print_table(("Id", "Must enrol again"), rows)
    print(f"Wrote {out}. Ids migrated whole: {done.migrated} of {done.migrated + len(rows)}")
