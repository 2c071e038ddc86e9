"""`edgefq train`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ..system.extras import require
from . import options


def train(
    out: Annotated[Path, typer.Argument(help="The folder for the new bundle.")],
    minutes: Annotated[
        float, typer.Option(min=0.01, help="Minutes of training. Making the data takes extra time.")
    ] = 150,
    prints: Annotated[
        Path | None, typer.Option(help="Real contact prints to mix in: a folder or a manifest.")
    ] = None,
    backdrops: Annotated[
        Path | None, typer.Option(help="A folder of photos without people, to use as backgrounds.")
    ] = None,
    start: Annotated[
        list[Path] | None,
        typer.Option(help="A bundle, work folder or checkpoint to train further. Repeatable."),
    ] = None,
    imagenet: Annotated[
        bool, typer.Option(help="Download ImageNet weights for the finder, unless --start has one.")
    ] = True,
    work: options.WorkOption = None,
    only: Annotated[
        Literal["fingers", "finder", "ridges", "minutiae", "labels", "quality", "export"] | None,
        typer.Option(help="Run one stage, to spread the stages over several cores."),
    ] = None,
    seed: options.SeedOption = 0,
    device: options.DeviceOption = "auto",
) -> None:
    """Train a bundle. Run the same command again to resume."""
    require("nbis", extra="train")  # now, rather than after the first stages have run
    training = require("edgefq_training.shipped.recipe", extra="train")
    work = work or Path(f"{out.resolve()}.work")
    recipe = training.Recipe(minutes, seed, prints, backdrops, tuple(start or ()), imagenet)
    training.train_bundle(out, work, recipe, device, only)
