"""`edgefq reproduce`"""

import math
from pathlib import Path
from typing import Annotated

import typer

from ..errors import ArgumentError
from ..reports.evaluation import FIGURE_COLUMNS, figure_cells
from ..system.extras import require
from ..system.outputs import Output, named_origin
from . import options
from .terminal import print_table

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
    size: Annotated[int, typer.Option(help="The input's side in pixels; 512 in the paper.")] = 96,
    epochs: Annotated[
        int, typer.Option(min=1, help="The most of pre-training; 50 in the paper.")
    ] = 2,
    minutes: Annotated[
        float, typer.Option(min=0, help="A time limit for each training.")
    ] = math.inf,
    width: Annotated[
        int, typer.Option(min=2, help="The first level's channels; 16 gives the paper's sizes.")
    ] = 8,
    fingers: Annotated[int, typer.Option(min=4, help="Generated fingers to train on.")] = 800,
    grid: Annotated[bool, typer.Option(help="Grid-search each method's settings.")] = False,
    overwrite: options.OverwriteOption = False,
    seed: options.SeedOption = 0,
    device: options.DeviceOption = "auto",
) -> None:
    """Enhancement-driven pre-training against SimCLR, SimSiam, MoCo, BYOL and two controls."""
    report = Output(out / "report.md", named_origin("pretraining", [prints, *test]), overwrite)
    report.check()
    for plot in () if report.path.exists() else out.glob("*-*.png"):  # a report's plots go with it
        Output(plot, report.origin, overwrite).check()
    for module in ("nbis", "matplotlib"):  # now, rather than after hours of training
        require(module, extra="train")
    study = require("edgefq_training.papers.pretraining.study", extra="train")
    settings = study.Settings(size, epochs, minutes, width, fingers, grid=grid)
    study.run_study(out, settings, prints, test, seed, device)
    report.adopt()
    print(f"Wrote {report.path}")


@reproduce.command()
def ufqa(
    out: Annotated[Path, typer.Argument(help="The folder for the bundle, report and checkpoints.")],
    prints: Annotated[Path, typer.Option(help="Contact prints at 500 dpi, for stage one.")],
    photos: Annotated[Path, typer.Option(help="Labelled fingerphotos, for stage two.")],
    test: Annotated[
        Path | None, typer.Option(help="A test set; by default the photos whose split is test.")
    ] = None,
    scores: options.ScoresOption = None,
    test_scores: Annotated[Path | None, typer.Option(help="Like --scores, for --test.")] = None,
    matcher: options.MatcherOption = None,
    ablations: Annotated[bool, typer.Option(help="Also train without each of two parts.")] = True,
    print_epochs: Annotated[int, typer.Option(min=1)] = 50,
    photo_epochs: Annotated[int, typer.Option(min=1)] = 30,
    batch: Annotated[int, typer.Option(min=2)] = 100,
    pretrained: Annotated[
        bool, typer.Option(help="Download ImageNet weights to start from.")
    ] = True,
    overwrite: options.OverwriteOption = False,
    model: options.ModelOption = None,
    seed: options.SeedOption = 0,
    device: options.DeviceOption = "auto",
) -> None:
    """Train UFQA and its ablations, compare them with the peers, and export a bundle."""
    page = Output(out / "report.html", named_origin("ufqa", [prints, photos, test]), overwrite)
    page.check()
    require("nbis", extra="ufqa")
    study = require("edgefq_training.papers.ufqa.study", extra="ufqa")
    setup = require("edgefq_training.labels.sources", extra="ufqa")
    training, held_out = setup.read_sources(photos, scores, matcher, model)
    if test:
        held_out = setup.read_test_sources(test, test_scores, model)
    if not held_out.images:
        raise ArgumentError(f"name a --test set, or give rows of {photos} the split test")
    run = setup.new_run(out / "work", seed, device, prints)
    schedule = study.Schedule(print_epochs, photo_epochs, batch, pretrained)
    report, trial = study.run_study(study.Study(run, schedule, training, held_out, ablations), out)
    page.adopt()
    print_table(FIGURE_COLUMNS, map(figure_cells, trial.figures()))
    print(f"Wrote {report} and {out / 'bundle'}")
