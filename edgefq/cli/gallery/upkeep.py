"""`edgefq gallery list`, `remove` and `crops`"""

import json
from typing import Annotated, Literal

import typer

from ...gallery import Gallery
from .. import options
from ..keys import read_key
from ..terminal import print_table
from .arguments import Id, Location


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


def remove(location: Location, person: Id, key_file: options.KeyFileOption = None) -> None:
    """Erase an id, with all its templates and crops."""
    with Gallery(location, key=read_key(key_file), create=False) as opened:
        print(f"Templates of {person!r} erased: {opened.remove(person)}")


def crops(
    location: Location,
    action: Annotated[
        Literal["keep", "erase"], typer.Argument(help="Whether to keep or erase the crops.")
    ],
    key_file: options.KeyFileOption = None,
) -> None:
    """Keep the crop of each finger enrolled from now on, for `migrate`; or erase them all."""
    keep = action == "keep"
    with Gallery(location, key=read_key(key_file), create=keep, keep_crops=keep) as opened:
        if not keep:
            opened.erase_crops()
    print("Crops are kept from now on" if keep else "All crops are erased, and no more are kept")
