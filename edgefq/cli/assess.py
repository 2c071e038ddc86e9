"""`edgefq assess`"""

import csv
import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from ..assessor import Assessor
from ..errors import ArgumentError, Error, ImageError
from ..images import read_frame
from ..reports.audit import Audit
from ..reports.overlay import draw_overlay
from ..results import Assessment, Feedback
from ..system.files import encode_image
from ..system.outputs import Output, named_origin
from . import options
from .paths import OVERLAY_SUFFIX, input_files, outputs_for
from .terminal import print_table, with_progress

Row = dict[str, Any]

_CSV_COLUMNS = (
    "path",
    "score",
    "acceptable",
    "failure",
    "feedback",
    "kind",
    "finger_scores",
    "model_id",
    "error",
    "enrollable",
)


def assess(
    paths: options.PathsArgument,
    as_json: options.JsonOption = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    overlay: Annotated[
        Path | None, typer.Option(help="Draw outlines, maps and scores into this folder.")
    ] = None,
    report: options.ReportOption = None,
    overwrite: options.OverwriteOption = False,
    threshold: options.ThresholdOption = None,
    kind: options.KindOption = "auto",
    dpi: options.DpiOption = None,
    hand: options.HandOption = None,
    mirrored: options.MirroredOption = False,
    model: options.ModelOption = None,
    backend: options.BackendOption = "auto",
    precision: options.PrecisionOption = "auto",
    threads: options.ThreadsOption = None,
) -> None:
    """Score each finger from 0 to 100 and say what to fix. Exits with 1 on an unreadable file."""
    if as_json and as_csv:
        raise ArgumentError("choose one of --json and --csv")
    skipped: list[Path] = []
    files = input_files(paths, OVERLAY_SUFFIX, skipped)
    if page := report and Output(report, named_origin("assess", paths), overwrite):
        page.check(files)
    assessor = Assessor(
        model, backend=backend, precision=precision, threads=threads, threshold=threshold
    )
    images = [file for file in files if not file.is_dir()]
    results = assessor.assess_many(
        images, kind=kind, dpi=dpi, hand=hand, mirrored=mirrored, return_errors=True
    )
    overlays = outputs_for(files, overlay, OVERLAY_SUFFIX, overwrite) if overlay else []
    unread, audit = [], Audit(map(str, skipped))

    def rows() -> Iterator[Row]:
        shown = with_progress(files, "Assessing", prints_meanwhile=as_json or as_csv)
        for number, file in enumerate(shown):
            result = ImageError(f"no images in {file}") if file.is_dir() else next(results)
            if isinstance(result, Error):
                unread.append(file)
            elif overlay:
                overlays[number].write(encode_image(draw_overlay(read_frame(file), result), ".jpg"))
            audit.add(str(file), result)
            yield _row(file, result)

    if as_json:
        for row in rows():
            print(json.dumps(row), flush=True)
    elif as_csv:
        _print_csv(rows())
    else:
        caption = f"model {assessor.model_id}, {assessor.backend} {assessor.precision}"
        print_table(("File", "Score", "Fingers", "Verdict", "Advice"), map(_cells, rows()), caption)
    if page:
        with page.writing() as partial:
            audit.write(partial, assessor.model_id, assessor.threshold)
    raise typer.Exit(1 if unread else 0)


def _row(file: Path, result: Assessment | Error) -> Row:
    if isinstance(result, Assessment):
        return {"path": str(file), **result.to_dict(), "error": None}
    unscored: Row = {
        "score": None,
        "acceptable": False,
        "enrollable": False,
        "failure": "UNREADABLE",
    }
    empty: Row = {"feedback": [], "enrolment_feedback": [], "fingers": []}
    return {"path": str(file), **unscored, **empty, "error": str(result)}


def _finger_scores(row: Row) -> str:
    return " ".join(str(finger["score"]) for finger in row["fingers"])


def _cells(row: Row) -> tuple[str, ...]:
    verdict = "error" if row["error"] else "acceptable" if row["acceptable"] else "retake"
    advice = row["error"] or ". ".join(Feedback(hint).text for hint in row["feedback"])
    score = "-" if row["score"] is None else str(row["score"])
    return row["path"], score, _finger_scores(row), verdict, advice


def _print_csv(rows: Iterable[Row]) -> None:
    writer = csv.DictWriter(sys.stdout, _CSV_COLUMNS, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    for row in rows:
        # A spreadsheet would run a name such as "=cmd()" as a formula; "./" keeps it a valid path.
        if row["path"][0] in "=+-@\t\r\n ":
            row["path"] = f"./{row['path']}"
        texts = {"feedback": " ".join(row["feedback"]), "finger_scores": _finger_scores(row)}
        writer.writerow(row | texts)
