"""`edgefq evaluate`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from ..datasets import read_dataset
from ..evaluation.plots import plot_det, plot_roc
from ..evaluation.trials import choose_pairs, enrol, score_pairs
from ..evaluation.verification import ErrorCurve
from ..extras import require
from ..matcher import DEFAULT_FMR, Matcher
from . import options
from .terminal import print_table, with_progress


def evaluate(
    dataset: Annotated[
        Path, typer.Argument(help="A CSV manifest, or a folder of <finger>_<impression> images.")
    ],
    against: Annotated[
        Path | None, typer.Option(help="Compare with this set, not within the first.")
    ] = None,
    fmr: Annotated[float, typer.Option(min=0, max=1, help="Where to read off the FNMR.")] = 1e-3,
    plots: Annotated[Path | None, typer.Option(help="Write det.png and roc.png here.")] = None,
    as_json: options.JsonOption = False,
    kind: options.KindOption = "auto",
    model: options.ModelOption = None,
    backend: options.BackendOption = "auto",
    precision: options.PrecisionOption = "auto",
    threads: options.ThreadsOption = None,
) -> None:
    """Measure the matcher's error rates on labelled images. A refused image is a non-match."""
    if plots:
        require("matplotlib", extra="plots")
    listed = [read_dataset(source) for source in (dataset, against) if source]
    matcher = Matcher(model, backend=backend, precision=precision, threads=threads)
    sets = [enrol(matcher, with_progress(images, "Making templates"), kind) for images in listed]
    pairs = choose_pairs(sets[0], sets[-1]).tolist()
    trial = score_pairs(matcher, sets[0], sets[-1], with_progress(pairs, "Comparing"))
    curve = ErrorCurve.of(trial.scores, trial.mated)
    matched = trial.scores >= matcher.threshold()
    counts = {
        "images": sum(map(len, sets)),
        "refused": sum(each.template is None for enrolled in sets for each in enrolled),
        "mated_pairs": int(trial.mated.sum()),
        "non_mated_pairs": int((~trial.mated).sum()),
    }
    default = f"at the default threshold, set for FMR {DEFAULT_FMR:g}"
    rates = {
        "eer": ("EER", curve.eer),
        "fnmr": (f"FNMR at FMR {fmr:g}", curve.fnmr_at(fmr)),
        "default_fmr": (f"FMR {default}", float(matched[~trial.mated].mean())),
        "default_fnmr": (f"FNMR {default}", float(1 - matched[trial.mated].mean())),
    }
    if plots:
        plots.mkdir(parents=True, exist_ok=True)
        plot_det({"edgefq": curve}, plots / "det.png")
        plot_roc({"edgefq": curve}, plots / "roc.png")

    if as_json:
        values = {key: rate for key, (_, rate) in rates.items()}
        print(json.dumps({**counts, "fmr": fmr, **values, "model_id": matcher.model_id}))
        return
    rows = [(key.replace("_", " ").capitalize(), str(count)) for key, count in counts.items()]
    rows += [(label, f"{rate:.3%}") for label, rate in rates.values()]
    too_few = counts["non_mated_pairs"] * fmr < 1
    note = f"; too few non-mated pairs to measure an FMR of {fmr:g}" if too_few else ""
    print_table(("Figure", "Value"), rows, f"model {matcher.model_id}{note}")
