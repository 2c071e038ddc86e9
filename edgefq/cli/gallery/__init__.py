"""`edgefq gallery`"""

import typer

from .copying import export, import_gallery, migrate
from .enroll import enroll
from .searching import duplicates, identify, verify
from .upkeep import crops, list_ids, remove

gallery = typer.Typer(help="Enrol people, and identify them among all.", no_args_is_help=True)
for name, command in {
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
}.items():
    gallery.command(name)(command)
