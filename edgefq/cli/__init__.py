"""The `edgefq` command: a module for each subcommand, each a thin layer over the library."""

import io
import logging
import os
import signal
import sys

import cv2
import typer

from ..errors import Error
from .assess import assess
from .bench import bench
from .build import build
from .calibrate import calibrate
from .capture import capture
from .doctor import doctor
from .enhance import enhance
from .evaluate import evaluate
from .export import export
from .finetune import finetune
from .gallery import gallery
from .minutiae import minutiae
from .reproduce import reproduce
from .serve import serve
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
for command in (
    assess,
    enhance,
    minutiae,
    verify,
    capture,
    export,
    serve,
    evaluate,
    bench,
    calibrate,
    build,
    doctor,
    synth,
    train,
    finetune,
):
    app.command()(command)
app.add_typer(gallery, name="gallery")
app.add_typer(reproduce, name="reproduce")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # file names need not be valid text
    # As an exception, so that unfinished outputs are cleared away.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    cv2.setNumThreads(1)  # commands spread whole images over the cores, which pays better
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # training can download weights
    (notes := logging.StreamHandler()).setFormatter(logging.Formatter("edgefq: %(message)s"))
    logging.getLogger("edgefq").addHandler(notes)
    try:
        app()
    except (Error, OSError) as error:
        print(f"edgefq: {error}", file=sys.stderr)
        sys.exit(2)
