"""The options that say how fingers are saved."""

from typing import Annotated, get_args

import typer

from ..capture.exported import Pixels
from ..capture.saving import Form
from ..errors import check_choice
from ..fingers.names import FingerName

FORMS_HELP = f"What to save: {', '.join(get_args(Form))}."

PixelsOption = Annotated[
    Pixels, typer.Option(help="grey keeps the real pixels. auto redraws only a photo's ridges.")
]
NamesOption = Annotated[
    list[FingerName] | None,
    typer.Option("--finger", case_sensitive=False, help="Each finger's name. Repeatable."),
]


def parsed_forms(given: list[str]) -> list[Form]:
    """Each may list several, with commas."""
    names = ",".join(given).replace(" ", "").lower().split(",")
    for name in names:
        check_choice("--save", name, get_args(Form))
    return [form for form in get_args(Form) if form in names]
