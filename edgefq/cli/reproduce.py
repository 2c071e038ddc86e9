"""`edgefq reproduce`"""

import math
from pathlib import Path
from typing import Annotated

import typer

from ..extras import require
from . import options

reproduce = typer.Typer(help="Run a paper's experiments.", no_args_is_help=True)


@reproduce.command()
def pretraining(
    out: Annotated[Path, typer.Argument(help="The folder for the report, plots and checkpoints.")],
    test: Annotated[
        list[Path],
        typer.Option(help="A test set, or a folder with one for each sensor. Repeatable."),
    ],
    prints: Annotated[
        Path | None, typer.Option(help="Real prints to train on: a folder or a manifest.")
    ] = None,
    size: Annotated[int, typer.Option(help="The input's side in pixels.")] = 512,
    epochs: Annotated[int, typer.Option(min=1, help="The most for any training.")] = 50,
    minutes: Annotated[float, typer.Option(min=0, help="The budget of each training.")] = math.inf,
    width: Annotated[int, typer.Option(min=2, help="The U-Net's first level, in channels.")] = 16,
    fingers: Annotated[int, typer.Option(min=4, help="Generated fingers to train on.")] = 2000,
    grid: Annotated[bool, typer.Option(help="Grid-search each method's settings.")] = False,
    seed: options.SeedOption = 0,
    device: options.DeviceOption = "auto",
) -> None:
    """Enhancement-driven pre-training against SimCLR, SimSiam, MoCo and BYOL."""
    for module in ("nbis", "matplotlib"):  # now, rather than after hours of training
        require(module, extra="train")
    study = require("edgefq_training.pretraining.study", extra="train")
    settings = study.Settings(size, epochs, minutes, width, fingers, grid=grid)
    print(f"Wrote {study.run_study(out, settings, prints, test, seed, device)}")
