"""`edgefq calibrate`"""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..runtime.bundle import Bundle
from ..system.extras import require
from . import options
from .paths import OVERLAY_SUFFIX, input_files
from .terminal import print_table, with_progress


def calibrate(
    paths: options.PathsArgument,
    out: options.BundleOutOption,
    method: Annotated[
        Literal["minmax", "percentile", "entropy", "mse"],
        typer.Option(help="How to choose the activations' ranges."),
    ] = "mse",
    budget: Annotated[
        float, typer.Option(min=0, help="The mean change of score allowed, in points.")
    ] = 1.0,
    table: Annotated[
        Path | None, typer.Option(help="Take ranges and float layers from this calibration.json.")
    ] = None,
    model: options.BundleOption = None,
) -> None:
    """Calibrate a bundle's INT8 graphs on your captures, and check them on held-out ones."""
    require("matplotlib", extra="calibrate")
    calibration = require("edgefq_calibration.calibrate", extra="calibrate")
    report = require("edgefq_calibration.report", extra="calibrate")
    files, settings = (
        input_files(paths, OVERLAY_SUFFIX),
        calibration.Settings(method, budget, table),
    )
    done = calibration.calibrate(Bundle(model), files, out, settings, with_progress)
    for error in done.unreadable:
        print(f"edgefq: left out: {error}", file=sys.stderr)
    print_table(report.COLUMNS, report.rows(done.parity, done.tables), report.summary(done.parity))
    print(f"Wrote {out}; {calibration.REPORT} in it has the plots")
