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
BundleOption = Annotated[
    Path | None, typer.Option(help="The bundle to start from; by default the shipped one.")
]
BackendOption = Annotated[Backend, typer.Option(help="auto uses TensorRT where it works.")]
PrecisionOption = Annotated[Precision, typer.Option(help="auto is int8 on a CPU, fp16 on a GPU.")]
ThreadsOption = Annotated[int | None, typer.Option(min=1, help="CPU threads; by default up to 4.")]
ThresholdOption = Annotated[
    float | None,
    typer.Option(min=0, max=100, help="The lowest acceptable score; by default the model's."),
]
KindOption = Annotated[
    KindHint, typer.Option(help="Photos or contact prints; auto recognises which.")
]
DpiOption = Annotated[
    float | None, typer.Option(help="The resolution of contact prints, if known.")
]
PathsArgument = Annotated[list[Path], typer.Argument(help="Images, or folders to search.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
FmrOption = Annotated[
    float, typer.Option(help="The false match rate: the share of impostors who may pass.")
]
SeedOption = Annotated[int, typer.Option(min=0, help="The seed for random numbers.")]
DeviceOption = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
DatasetArgument = Annotated[
    Path, typer.Argument(help="A CSV manifest, or a folder of <finger>_<impression> images.")
]
ScoresOption = Annotated[
    Path | None, typer.Option(help="A CSV with the columns a, b and each other matcher's scores.")
]
ReportOption = Annotated[Path | None, typer.Option(help="Write an HTML report to this file.")]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace any file that has an output's name.")
]
BundleOutOption = Annotated[Path, typer.Option("--out", help="A new folder for the bundle.")]
WorkOption = Annotated[
    Path | None, typer.Option(help="The folder for checkpoints and data; by default OUT.work.")
]
MatcherOption = Annotated[
    list[str] | None,
    typer.Option(help="The labels' matcher: bozorth3, edgefq or a column of --scores. Repeatable."),
]
KeyFileOption = Annotated[
    Path | None, typer.Option(help="A text file with the key that encrypts the gallery.")
]
FingersOption = Annotated[
    int, typer.Option(min=1, max=4, help="How many fingers to capture at once.")
]
HandOption = Annotated[
    Hand | None, typer.Option(help="Which hand is shown, to name four fingers or two thumbs.")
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
TextsOption = Annotated[Path | None, typer.Option(help="A JSON file of translated texts.")]
