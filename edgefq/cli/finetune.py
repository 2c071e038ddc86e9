"""`edgefq finetune`"""

from pathlib import Path
from typing import Annotated

import typer

from ..system.extras import require
from . import options


def finetune(
    dataset: options.DatasetArgument,
    out: options.BundleOutOption,
    scores: options.ScoresOption = None,
    matcher: options.MatcherOption = None,
    epochs: Annotated[int, typer.Option(min=1, help="Passes over the captures.")] = 10,
    work: options.WorkOption = None,
    model: options.BundleOption = None,
    seed: options.SeedOption = 0,
    device: options.DeviceOption = "auto",
) -> None:
    """Adapt the quality score to your own captures. Stored templates stay valid."""
    setup = require("edgefq_training.labels.sources", extra="train")
    tuning = require("edgefq_training.shipped.quality.finetune", extra="train")
    sources, _ = setup.read_sources(dataset, scores, matcher, model)
    run = setup.new_run(work or Path(f"{out.resolve()}.work"), seed, device)
    outcome = tuning.finetune(run, sources, out, epochs)
    print(
        f"Wrote {out}, trained on {outcome.trained_on} captures. On {outcome.held_out} others, the "
        f"rank correlation with the labels went from {outcome.before:.3f} to {outcome.after:.3f}.\n"
        f"{run.work} holds crops of the fingers: delete it when you have finished."
    )
