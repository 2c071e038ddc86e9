"""`edgefq bench`"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Annotated

import typer

from ..assessor import Assessor
from ..errors import ArgumentError, BackendError, ModelError
from ..evaluation.latency import Profile, instruction_set, profile
from ..evaluation.peer_timing import Timing, time_jobs
from ..evaluation.plots import plot_latency
from ..runtime.backends import Backend, Precision
from ..system.extras import require
from ..system.outputs import Output, named_origin
from . import options
from .paths import OVERLAY_SUFFIX, input_files
from .terminal import print_table

_SAMPLES = Path(__file__).parents[1] / "samples"
_BACKENDS: tuple[Backend, ...] = ("tensorrt", "cpu")
_PRECISIONS: tuple[Precision, ...] = ("int8", "fp16", "fp32")


def bench(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Images or folders; by default generated samples.")
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, help="Runs of each job on each image.")] = 25,
    batch: Annotated[
        list[int] | None,
        typer.Option(min=1, max=1024, help="A batch size. Repeatable; by default 1, 4, 128."),
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Write the stages' times as a PNG.")] = None,
    overwrite: options.OverwriteOption = False,
    as_json: options.JsonOption = False,
    model: options.ModelOption = None,
    backend: Annotated[Backend, typer.Option(help="auto times all that work.")] = "auto",
    precision: Annotated[Precision, typer.Option(help="auto times all that work.")] = "auto",
    threads: options.ThreadsOption = None,
) -> None:
    """Time each stage on each backend and precision, and compare with NIST's tools if installed."""
    files = input_files(paths or [_SAMPLES], made=OVERLAY_SUFFIX)
    if picture := plot and Output(plot, named_origin("bench", paths or []), overwrite):
        require("matplotlib", extra="plots")
        picture.check(files)
    chosen = Assessor(model, backend=backend, precision=precision, threads=threads)
    if not (timings := time_jobs(chosen, files, repeats)):
        raise ArgumentError("there is nothing to time: no finger was found in any image")

    def assessors() -> Iterator[Assessor]:
        yield chosen
        for on, at in product(_BACKENDS, _PRECISIONS):
            asked = backend in ("auto", on) and precision in ("auto", at)
            if asked and (on, at) != (chosen.backend, chosen.precision):
                with suppress(BackendError, ModelError):
                    yield Assessor(model, backend=on, precision=at, threads=threads)

    profiles = [profile(each, files, repeats, batch or [1, 4, 128]) for each in assessors()]
    if picture:
        picture.write(plot_latency(profiles))
    if as_json:
        default = asdict(profiles[0])
        keys = ("backend", "precision", "cold_start_seconds", "peak_megabytes")
        lists = {"jobs": [*map(asdict, timings)], "profiles": [*map(asdict, profiles)]}
        machine = {"instruction_set": instruction_set()}
        print(json.dumps({key: default[key] for key in keys} | machine | lists))
        return
    for each in profiles:
        _print_profile(each)
    print_table(
        ("Job", "Images", "ms", "Peer", "Peer's ms", "Times faster"),
        map(_cells, timings),
        f"{chosen.backend} {chosen.precision} on one thread with {instruction_set()} "
        f"({chosen.backend_reason})",
    )


def _print_profile(each: Profile) -> None:
    print_table(
        (f"{each.backend} {each.precision}", "p50 ms", "p95 ms", "p99 ms", "Per second"),
        (
            (x.name, *(f"{ms:.2f}" for ms in (x.p50, x.p95, x.p99)), f"{x.per_second:.0f}")
            for x in (*each.stages, *each.batches)
        ),
        f"{each.files_per_second:.0f} files a second on {each.threads} threads with "
        f"{instruction_set()}; from a cold start {each.cold_start_seconds:.2f} s "
        f"and {each.peak_megabytes:.0f} MB",
    )


def _cells(timing: Timing) -> tuple[str, ...]:
    ours, theirs = timing.milliseconds, timing.peer_milliseconds
    peer = (
        ("needs the peers extra", "")
        if theirs is None
        else (f"{theirs:.3g}", f"{theirs / ours:.1f}")
    )
    return timing.job, str(timing.images), f"{ours:.3g}", timing.peer, *peer
