"""`edgefq reproduce`"""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ..errors import ArgumentError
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
    grid: Annotated[bool, typer.Option(help="Also search temperatures and momenta.")] = False,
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
    prints: Annotated[Path, typer.Option(help="Contact prints, for stage one.")],
    photos: Annotated[
        Path | None,
        typer.Option(help="Labelled fingerphotos for stage two; by default, generated."),
    ] = None,
    test: Annotated[
        Path | None, typer.Option(help="A test set; by default the photos whose split is test.")
    ] = None,
    small: Annotated[
        bool, typer.Option(help="Run a study for one CPU core, in place of the paper's settings.")
    ] = False,
    scores: options.ScoresOption = None,
    test_scores: Annotated[Path | None, typer.Option(help="Like --scores, for --test.")] = None,
    matcher: options.MatcherOption = None,
    ablations: Annotated[bool, typer.Option(help="Also train without each of two parts.")] = True,
    seeds: Annotated[
        int | None, typer.Option(min=1, help="Trainings of each model: 1, or 3 with --small.")
    ] = None,
    print_epochs: Annotated[int | None, typer.Option(min=1, help="50, or 6 with --small.")] = None,
    photo_epochs: Annotated[int | None, typer.Option(min=1, help="30, or 8 with --small.")] = None,
    batch: Annotated[int | None, typer.Option(min=2, help="100, or 16 with --small.")] = None,
    fingers: Annotated[
        int, typer.Option(min=2, help="Fingers to generate for training, without --photos.")
    ] = 200,
    degradation: Annotated[
        float, typer.Option(min=0, max=1, help="How poor a generated photo may be.")
    ] = 0.6,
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
    study, presets, generated, comparison = (
        require(f"edgefq_training.papers.ufqa.{name}", extra="ufqa")
        for name in ("study", "settings", "generated", "comparison")
    )
    setup = require("edgefq_training.labels.sources", extra="ufqa")
    if (scores and not photos) or (test_scores and not test):
        raise ArgumentError("--scores goes with --photos, and --test-scores with --test")
    run = setup.new_run(out / "work", seed, device, prints)
    tests = {test.resolve().name: setup.read_test_sources(test, test_scores, model)} if test else {}
    if photos:
        training, held_out = setup.read_sources(photos, scores, matcher, model)
        if not (tests or held_out.images):
            raise ArgumentError(f"name a --test set, or give rows of {photos} the split test")
        tests = tests or {"The test split": held_out}
    else:
        training, held_out = generated.generated_sources(run, fingers, degradation, matcher, model)
        tests = {"Synthetic photos": held_out} | tests

    preset = presets.SMALL if small else presets.PAPER
    given = {"print_epochs": print_epochs, "photo_epochs": photo_epochs, "batch": batch}
    schedule = replace(
        preset.schedule, pretrained=pretrained, **{k: x for k, x in given.items() if x}
    )
    settings = replace(preset, schedule=schedule, seeds=seeds or preset.seeds, ablations=ablations)
    results = study.run_study(study.Study(run, settings, training, tests), out)
    page.adopt()
    for table in (each for result in results for each in result.comparisons.values()):
        print(table.title)
        print_table(comparison.COLUMNS, table.cells(), table.sentence())
    print(f"Wrote {page.path} and {out / 'bundle'}")
