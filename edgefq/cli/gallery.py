"""`edgefq gallery`"""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal, NoReturn

import typer

from ..assessor import Assessor
from ..errors import ArgumentError, DuplicateFingerError, NoFingerError, PoorFingerError
from ..fingers.hints import HintOptions
from ..fingers.names import FingerName
from ..gallery import Gallery
from ..gallery.gallery import DEFAULT_FPIR
from ..matching.scorer import DEFAULT_FMR
from ..matching.template import Template
from ..results import Finger
from . import options
from .keys import read_key
from .terminal import print_table

gallery = typer.Typer(help="Enrol people, and identify them among all.", no_args_is_help=True)

Location = Annotated[str, typer.Argument(metavar="GALLERY", help="A file, or a postgresql:// URL.")]
Id = Annotated[str, typer.Argument(metavar="ID", help="Any text.")]
Images = Annotated[list[Path], typer.Argument(help="Photos or contact prints of one person.")]
Out = Annotated[Path, typer.Argument(help="A new file, which is itself a gallery.")]
OutKeyFile = Annotated[
    Path | None, typer.Option(help="Encrypt the new file with this key instead.")
]
Fpir = Annotated[float, typer.Option(help="The share of strangers who may match anyone.")]
ProbeThreshold = Annotated[
    float | None,
    typer.Option("--threshold", min=0, max=100, help="Leave out fingers of a lower quality."),
]


@gallery.command()
def enroll(
    location: Location,
    person: Id,
    images: Images,
    names: Annotated[
        list[FingerName] | None,
        typer.Option("--finger", case_sensitive=False, help="Each finger's name. Repeatable."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Erase what the id has of the same fingers.")
    ] = False,
    allow_duplicates: Annotated[
        bool, typer.Option("--allow-duplicates", help="Even if another id has a finger.")
    ] = False,
    keep_crops: Annotated[
        bool, typer.Option("--keep-crops", help="From now on, for `migrate`. Needs a key.")
    ] = False,
    threshold: Annotated[
        float | None,
        typer.Option(min=0, max=100, help="The lowest score to enrol; by default the model's."),
    ] = None,
    key_file: options.KeyFileOption = None,
    kind: options.KindOption = "auto",
    dpi: options.DpiOption = None,
    hand: options.HandOption = None,
    mirrored: options.MirroredOption = False,
    model: options.ModelOption = None,
) -> None:
    """Add every finger in the images to an id, or none: a poor or duplicate one exits with 1."""
    assessor = Assessor(model, threshold=threshold, enrolment_threshold=threshold)
    fingers: list[Finger] = []
    sources: list[Path] = []
    for image in images:
        result = assessor.assess(image, kind=kind, dpi=dpi, hand=hand, mirrored=mirrored)
        if not result.fingers:
            _refuse(
                ". ".join([f"{image}: no finger was found", *(x.text for x in result.feedback)])
            )
        fingers += result.fingers
        sources += [image] * len(result.fingers)
    with Gallery(location, key=read_key(key_file), model=model, keep_crops=keep_crops) as opened:
        try:
            done = opened.enroll(
                person,
                fingers,
                names=names or None,
                replace=replace,
                allow_duplicates=allow_duplicates,
            )
        except PoorFingerError as error:
            _refuse(f"{sources[error.index]}: {error}")
        except DuplicateFingerError as error:
            _refuse(f"{error}. If that is meant, pass --allow-duplicates")
        for hit in done.duplicates:
            warning = f"a finger is already enrolled as {hit.id!r} (score {hit.score:.0f})"
            print(f"edgefq: warning: {warning}", file=sys.stderr)
        instead = f" in place of {done.replaced}" if done.replaced else ""
        total = len(opened.templates(person))
        print(f"Templates added to {person!r}: {done.added}{instead}, making {total}")


@gallery.command()
def verify(
    location: Location,
    person: Id,
    images: Images,
    fmr: Annotated[float, typer.Option(help="The share of strangers who may pass.")] = DEFAULT_FMR,
    threshold: ProbeThreshold = None,
    as_json: options.JsonOption = False,
    key_file: options.KeyFileOption = None,
    kind: options.KindOption = "auto",
    dpi: options.DpiOption = None,
    hand: options.HandOption = None,
    mirrored: options.MirroredOption = False,
    threads: options.ThreadsOption = None,
) -> None:
    """Say whether the fingers are an id's. Exits with 0 if so, 1 if not, 2 on an error."""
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


@gallery.command()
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


@gallery.command("list")
def list_ids(
    location: Location, as_json: options.JsonOption = False, key_file: options.KeyFileOption = None
) -> None:
    """Show each id and how many templates it has."""
    with Gallery(location, key=read_key(key_file), create=False) as opened:
        counts = opened.counts()
    if as_json:
        for person, count in counts.items():
            print(json.dumps({"id": person, "templates": count}))
    else:
        rows = ((person, str(count)) for person, count in counts.items())
        print_table(("Id", "Templates"), rows, f"ids: {len(counts)}, model {opened.model_id}")


@gallery.command()
def remove(location: Location, person: Id, key_file: options.KeyFileOption = None) -> None:
    """Erase an id, with all its templates and crops."""
    with Gallery(location, key=read_key(key_file), create=False) as opened:
        print(f"Templates of {person!r} erased: {opened.remove(person)}")


@gallery.command()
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


@gallery.command()
def crops(
    location: Location,
    action: Annotated[Literal["keep", "erase"], typer.Argument(help="keep, or erase.")],
    key_file: options.KeyFileOption = None,
) -> None:
    """Keep the crop of each finger enrolled from now on, for `migrate`; or erase them all."""
    keep = action == "keep"
    with Gallery(location, key=read_key(key_file), create=keep, keep_crops=keep) as opened:
        if not keep:
            opened.erase_crops()
    print("Crops are kept from now on" if keep else "All crops are erased, and no more are kept")


@gallery.command()
def migrate(
    location: Location,
    out: Out,
    as_json: options.JsonOption = False,
    key_file: options.KeyFileOption = None,
    out_key_file: OutKeyFile = None,
    model: options.ModelOption = None,
    threads: options.ThreadsOption = None,
) -> None:
    """Make a gallery for the current model from the kept crops, and list who must enrol again."""
    with Gallery(location, key=read_key(key_file), create=False, threads=threads) as opened:
        done = opened.migrate(out, model=model, key=read_key(out_key_file))
    if as_json:
        print(json.dumps(asdict(done)))
        return
    rows = [(person, "all fingers") for person in done.enrol_again]
    rows += [(person, "some fingers") for person in done.incomplete]
    if rows:
        print_table(("Id", "Must enrol again"), rows)
    print(f"Wrote {out}. Ids migrated whole: {done.migrated} of {done.migrated + len(rows)}")


@gallery.command()
def export(
    location: Location,
    out: Out,
    key_file: options.KeyFileOption = None,
    out_key_file: OutKeyFile = None,
) -> None:
    """Write a consistent copy, while others go on using the gallery."""
    with Gallery(location, key=read_key(key_file), create=False) as opened:
        opened.export(out, key=read_key(out_key_file))
    print(f"Wrote {out}")


@gallery.command("import")
def import_gallery(
    location: Location,
    source: Annotated[str, typer.Argument(help="An export, or any other gallery.")],
    same_people: Annotated[
        bool, typer.Option("--same-people", help="An id in both galleries is one person.")
    ] = False,
    restore_erased: Annotated[
        bool, typer.Option("--restore-erased", help="Bring back what has been erased here.")
    ] = False,
    key_file: options.KeyFileOption = None,
    source_key_file: Annotated[Path | None, typer.Option(help="The source's key.")] = None,
) -> None:
    """Add all of another gallery's templates, or none."""
    if source_key_file and not key_file:
        raise ArgumentError("an encrypted source is imported only into a gallery with a --key-file")
    with Gallery(source, key=read_key(source_key_file), create=False) as other:
        model = other.runtime
        with Gallery(location, key=read_key(key_file), model=model) as opened:
            added = opened.merge(other, same_people=same_people, restore_erased=restore_erased)
            print(f"Templates imported: {added}")
            if erased := len(set(other).difference(opened)):
                print(f"Ids left out, as they have been erased here: {erased}")


def _refuse(cause: str) -> NoReturn:
    print(f"edgefq: nothing was enrolled: {cause}", file=sys.stderr)
    raise typer.Exit(1)


def _probe(
    opened: Gallery, images: list[Path], threshold: float | None, hints: HintOptions
) -> list[Finger | Template]:
    probe: list[Finger | Template] = []
    for image in images:
        try:
            if threshold is None:  # which spares loading the quality network
                probe += opened.matcher.templates(image, **hints)
                continue
            fingers = Assessor(opened.runtime, threshold=threshold).assess(image, **hints).fingers
            if not (acceptable := [finger for finger in fingers if finger.acceptable]):
                raise NoFingerError(f"no finger scores {threshold:g} or more")
            probe += acceptable
        except NoFingerError as error:
            raise NoFingerError(f"{image}: {error}") from None
    return probe
