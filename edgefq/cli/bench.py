"""`edgefq bench`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ..assessor import Assessor
from ..errors import ArgumentError
from ..evaluation.latency import Timing, cold_start, time_jobs
from . import options
from .paths import OVERLAY_SUFFIX, input_files
from .terminal import print_table

_SAMPLES = Path(__file__).parents[1] / "samples"


def bench(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Images or folders; by default generated samples.")
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, help="Runs of each job on each image.")] = 25,
    as_json: options.JsonOption = False,
    model: options.ModelOption = None,
    backend: options.BackendOption = "auto",
    precision: options.PrecisionOption = "auto",
) -> None:
    """Time each job on one thread, from array to result, beside any installed peer."""
    files = input_files(paths or [_SAMPLES], made=OVERLAY_SUFFIX)
    chosen = Assessor(model, backend=backend, precision=precision)
    runtime = {"backend": chosen.backend, "precision": chosen.precision}
    timings = time_jobs(files, repeats, model=model, **runtime)
    if not timings:
        raise ArgumentError("there is nothing to time: no finger was found in any image")
    flags = [f"--{name}={value}" for name, value in (runtime | {"model": model}).items() if value]
    seconds, megabytes = cold_start(files[0], flags)

    if as_json:
        start = {"cold_start_seconds": seconds, "peak_megabytes": megabytes}
        print(json.dumps({**runtime, **start, "jobs": [asdict(timing) for timing in timings]}))
        return
    print_table(
        ("Job", "Images", "ms", "Peer", "Peer's ms", "Times faster"),
        map(_cells, timings),
        f"{chosen.backend} {chosen.precision} ({chosen.backend_reason})\n"
        f"  edgefq assess {files[0].name}: {seconds:.2f} s from a cold start, {megabytes:.0f} MB",
    )


def _cells(timing: Timing) -> tuple[str, ...]:
    ours, theirs = timing.milliseconds, timing.peer_milliseconds
    peer = (
        ("needs the peers extra", "")
        if theirs is None
        else (f"{theirs:.1f}", f"{theirs / ours:.1f}")
    )
    return timing.job, str(timing.images), f"{ours:.3g}", timing.peer, *peer
