"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from ..fingers.hints import KindHint
from ..fingers.names import Hand
from ..runtime.backends import Backend, Precision

ModelOption = Annotated[
    Path | None, typer.Option(help="Another bundle's folder, or a released matching model's id.")
]
BackendOption = Annotated[Backend, typer.Option(help="auto takes TensorRT where it works.")]
PrecisionOption = Annotated[Precision, typer.Option(help="auto is int8 on a CPU, fp16 on a GPU.")]
ThreadsOption = Annotated[int | None, typer.Option(min=1, help="CPU threads; by default up to 4.")]
ThresholdOption = Annotated[
    float | None,
    typer.Option(min=0, max=100, help="The lowest acceptable score; by default the model's."),
]
KindOption = Annotated[KindHint, typer.Option(help="What the images are.")]
DpiOption = Annotated[
    float | None, typer.Option(help="The resolution of contact prints, if known.")
]
PathsArgument = Annotated[list[Path], typer.Argument(help="Images, or folders to search.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
SeedOption = Annotated[int, typer.Option(min=0)]
DeviceOption = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
DatasetArgument = Annotated[
    Path, typer.Argument(help="A CSV manifest, or a folder of <finger>_<impression> images.")
]
ScoresOption = Annotated[
    Path | None, typer.Option(help="Other matchers' scores: a CSV with a, b, and one for each.")
]
ReportOption = Annotated[Path | None, typer.Option(help="Write an HTML report to this file.")]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace files that are not this run's own outputs.")
]
BundleOutOption = Annotated[Path, typer.Option("--out", help="A new folder for the bundle.")]
WorkOption = Annotated[
    Path | None, typer.Option(help="For checkpoints and cached data; by default OUT.work.")
]
MatcherOption = Annotated[
    list[str] | None,
    typer.Option(help="Label with: bozorth3, edgefq or a column of --scores. Repeatable."),
]
KeyFileOption = Annotated[
    Path | None, typer.Option(help="A text file with the key that encrypts the gallery.")
]
FingersOption = Annotated[int, typer.Option(min=1, max=4, help="How many to capture at once.")]
HandOption = Annotated[
    Hand | None, typer.Option(help="Which hand, so that four fingers get names.")
]
MirroredOption = Annotated[
    bool, typer.Option("--mirrored", help="The images are mirrored, as a front camera's are.")
]
CaptureKindOption = Annotated[
    KindHint, typer.Option(help="What to capture. photo refuses a contact print; auto takes both.")
]
VetoOption = Annotated[
    str | None,
    typer.Option(metavar="MODULE:FUNCTION", help="A function that may refuse each capture."),
]
TextsOption = Annotated[Path | None, typer.Option(help="Translations, as a JSON object.")]
