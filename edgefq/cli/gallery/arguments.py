"""Arguments that several gallery commands share."""

from pathlib import Path
from typing import Annotated

import typer

Location = Annotated[str, typer.Argument(metavar="GALLERY", help="A file, or a postgresql:// URL.")]
Id = Annotated[str, typer.Argument(metavar="ID", help="The person's id, which is any text.")]
Images = Annotated[list[Path], typer.Argument(help="Photos, prints or records of one person.")]
