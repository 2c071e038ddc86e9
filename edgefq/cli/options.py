"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from ..backends import Backend, Precision
from ..pipeline import KindHint

ModelOption = Annotated[
    Path | None, typer.Option(help="A bundle to use instead of the shipped one.")
]
BackendOption = Annotated[Backend, typer.Option(help="auto takes TensorRT where it works.")]
PrecisionOption = Annotated[Precision, typer.Option(help="auto is int8 on a CPU, fp16 on a GPU.")]
ThreadsOption = Annotated[int | None, typer.Option(min=1, help="CPU threads; by default up to 4.")]
KindOption = Annotated[KindHint, typer.Option(help="What the images are.")]
DpiOption = Annotated[
    float | None, typer.Option(help="The resolution of contact prints, if known.")
]
PathsArgument = Annotated[list[Path], typer.Argument(help="Images, or folders to search.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]
SeedOption = Annotated[int, typer.Option(min=0)]
DeviceOption = Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")]
