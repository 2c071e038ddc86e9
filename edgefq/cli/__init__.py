"""The `edgefq` command: a module for each subcommand, each a thin layer over the library."""

import io
import sys

import typer

from ..errors import Error
from .assess import assess
from .bench import bench
from .enhance import enhance
from .evaluate import evaluate
from .reproduce import reproduce
from .synth import synth
from .train import train
from .verify import verify

# Tracebacks stay plain: Typer's would print local variables, which hold fingerprints.
app = typer.Typer(
    help="Find, score, enhance and match fingers in photos and contact prints.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (assess, enhance, verify, evaluate, bench, synth, train):
    app.command()(command)
app.add_typer(reproduce, name="reproduce")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # file names need not be valid text
    try:
        app()
    except (Error, OSError) as error:
        print(f"edgefq: {error}", file=sys.stderr)
        sys.exit(2)
