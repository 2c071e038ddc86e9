"""`edgefq verify`"""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..errors import NoFingerError
from ..matcher import DEFAULT_FMR, Matcher
from ..matching.fusion import Probe, count_pairs
from ..matching.template import Template
from . import options


def verify(
    first: Annotated[Path, typer.Argument(help="A photo or contact print.")],
    second: Annotated[Path, typer.Argument(help="Another, of either kind.")],
    fmr: options.FmrOption = DEFAULT_FMR,
    as_json: options.JsonOption = False,
    kind: options.KindOption = "auto",
    dpi: options.DpiOption = None,
    hand: options.HandOption = None,
    mirrored: Annotated[
        Literal["first", "second", "both"] | None,
        typer.Option(help="Which image is mirrored, as a front camera's is."),
    ] = None,
    model: options.ModelOption = None,
    backend: options.BackendOption = "auto",
    precision: options.PrecisionOption = "auto",
    threads: options.ThreadsOption = None,
) -> None:
    """Say whether two images show the same finger. Exits with 0 if so, 1 if not, 2 on an error."""
    matcher = Matcher(model, backend=backend, precision=precision, threads=threads)
    matcher.threshold(fmr)  # refuses a rate that is out of range

    def templates(path: Path, place: str) -> list[Template]:
        try:
            return matcher.templates(
                path, kind=kind, dpi=dpi, hand=hand, mirrored=mirrored in (place, "both")
            )
        except NoFingerError as error:
            raise NoFingerError(f"{path}: {error}") from None

    probes, others = templates(first, "first"), templates(second, "second")
    if not (pairs := count_pairs(probes, others)):
        raise NoFingerError("no finger has usable ridges in both images")
    # Each pair of fingers is another chance for an impostor, so they share the false match rate.
    threshold = matcher.scorer.threshold(fmr / pairs)
    score = Probe(probes, matcher.scorer).score(others)
    is_match = score >= threshold
    if as_json:
        figures = {"score": round(score, 2), "is_match": is_match, "threshold": round(threshold, 2)}
        print(json.dumps({**figures, "fmr": fmr, "model_id": matcher.model_id}))
    else:
        verdict = "Match" if is_match else "No match"
        print(f"{verdict}: score {score:.1f}, threshold {threshold:.1f} for an FMR of {fmr:g}")
    raise typer.Exit(0 if is_match else 1)
