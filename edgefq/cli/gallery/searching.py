"""`edgefq gallery verify`, `identify` and `duplicates`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ...assessor import Assessor
from ...errors import NoFingerError
from ...fingers.hints import HintOptions
from ...gallery import Gallery
from ...gallery.gallery import DEFAULT_FPIR
from ...matching.scorer import DEFAULT_FMR
from ...matching.template import Template
from ...results import Finger
from .. import options
from ..keys import read_key
from ..paths import input_files
from ..terminal import print_table
from .arguments import Id, Images, Location

Fpir = Annotated[
    float,
    typer.Option(help="The share of searches for an unenrolled person that may find a match."),
]
ProbeThreshold = Annotated[
    float | None,
    typer.Option("--threshold", min=0, max=100, help="Ignore fingers with a lower quality score."),
]


def verify(
    location: Location,
    person: Id,
    images: Images,
    fmr: options.FmrOption = DEFAULT_FMR,
    threshold: ProbeThreshold = None,
    as_json: options.JsonOption = False,
    key_file: options.KeyFileOption = None,
    kind: options.KindOption = "auto",
    dpi: options.DpiOption = None,
    hand: options.HandOption = None,
    mirrored: options.MirroredOption = False,
    threads: options.ThreadsOption = None,
) -> None:
    """Say whether the fingers belong to an id. Exits with 0 if so, 1 if not, 2 on an error."""
    hints = HintOptions(kind=kind, dpi=dpi, hand=hand, mirrored=mirrored)
    with Gallery(location, key=read_key(key_file), create=False, threads=threads) as opened:
        match = opened.verify(person, _probe(opened, images, threshold, hints), fmr=fmr)
    if as_json:
        print(
            json.dumps({"id": person, "score": round(match.score, 2), "is_match": match.is_match})
        )
    else:
        print(f"{'Match' if match.is_match else 'No match'}: score {match.score:.1f}")
    raise typer.Exit(0 if match.is_match else 1)


def identify(
    location: Location,
    images: Images,
    top: Annotated[int, typer.Option("--top", "-k", min=1, help="How many ids to show.")] = 5,
    fpir: Fpir = DEFAULT_FPIR,
    threshold: ProbeThreshold = None,
    as_json: options.JsonOption = False,
    key_file: options.KeyFileOption = None,
    kind: options.KindOption = "auto",
    dpi: options.DpiOption = None,
    hand: options.HandOption = None,
    mirrored: options.MirroredOption = False,
    threads: options.ThreadsOption = None,
) -> None:
    """Find whose fingers these are. Exits with 0 for a match, 1 for none, 2 on an error."""
    hints = HintOptions(kind=kind, dpi=dpi, hand=hand, mirrored=mirrored)
    with Gallery(location, key=read_key(key_file), create=False, threads=threads) as opened:
        hits = opened.search(_probe(opened, images, threshold, hints), top, fpir=fpir)
    if as_json:
        for hit in hits:
            print(json.dumps(asdict(hit) | {"score": round(hit.score, 2)}))
    else:
        rows = ((hit.id, f"{hit.score:.1f}", "yes" if hit.is_match else "no") for hit in hits)
        print_table(("Id", "Score", "Match"), rows)
    raise typer.Exit(0 if hits and hits[0].is_match else 1)


def duplicates(
    location: Location,
    fpir: Fpir = DEFAULT_FPIR,
    as_json: options.JsonOption = False,
    key_file: options.KeyFileOption = None,
    threads: options.ThreadsOption = None,
) -> None:
    """Show the pairs of ids that share a finger. Exits with 1 if there are any."""
    with Gallery(location, key=read_key(key_file), create=False, threads=threads) as opened:
        found = opened.duplicates(fpir=fpir)
    if as_json:
        for pair in found:
            print(json.dumps(asdict(pair) | {"score": round(pair.score, 2)}))
    else:
        rows = ((pair.first, pair.second, f"{pair.score:.1f}") for pair in found)
        print_table(("Id", "Other id", "Score"), rows, f"pairs: {len(found)}")
    raise typer.Exit(1 if found else 0)


def _probe(
    opened: Gallery, images: list[Path], threshold: float | None, hints: HintOptions
) -> list[Finger | Template]:
    probe: list[Finger | Template] = []
    assessor = None if threshold is None else Assessor(opened.runtime, threshold=threshold)
    for image in input_files(images):
        try:
            if assessor is None:
                probe += opened.matcher.templates(image, **hints)
                continue
            fingers = assessor.assess(image, **hints).fingers
            if not (acceptable := [finger for finger in fingers if finger.acceptable]):
                raise NoFingerError(f"no finger scores {threshold:g} or more")
            probe += acceptable
        except NoFingerError as error:
            raise NoFingerError(f"{image}: {error}") from None
    return probe
