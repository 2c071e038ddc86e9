"""`edgefq train`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ..system.extras import require
from . import options


def train(
    out: Annotated[Path, typer.Argument(help="The folder for the new bundle.")],
    minutes: Annotated[float, typer.Option(min=0.01, help="The time budget, roughly.")] = 150,
    prints: Annotated[
        Path | None, typer.Option(help="Real contact prints to mix in: a folder or a manifest.")
    ] = None,
    work: options.WorkOption = None,
    only: Annotated[
        Literal["fingers", "finder", "ridges", "labels", "quality", "export"] | None,
        typer.Option(help="Run one stage, to spread the stages over several cores."),
    ] = None,
    seed: options.SeedOption = 0,
    device: options.DeviceOption = "auto",
) -> None:
    """Train a bundle from random weights. Run the same command again to resume."""
    require("nbis", extra="train")  # now, rather than after the first stages have run
    recipe = require("edgefq_training.shipped.recipe", extra="train")
    work = work or Path(f"{out.resolve()}.work")
    recipe.train_bundle(out, work, minutes, prints, seed, device, only)
