"""`edgefq gallery`"""

from collections.abc import Callable

import typer

from .copying import export, import_gallery, migrate
from .enroll import enroll
from .searching import duplicates, identify, verify
from .upkeep import crops, list_ids, remove

gallery = typer.Typer(
    help="Enrol, verify and identify people, and maintain a gallery.", no_args_is_help=True
)
_COMMANDS: dict[str, Callable[..., None]] = {
    "enroll": enroll,
    "verify": verify,
    "identify": identify,
    "duplicates": duplicates,
    "list": list_ids,
    "remove": remove,
    "export": export,
    "import": import_gallery,
    "crops": crops,
    "migrate": migrate,
}
for name, command in _COMMANDS.items():
    gallery.command(name)(command)
