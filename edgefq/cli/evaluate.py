"""`edgefq evaluate`"""

import json
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from ..assessor import Assessor
from ..evaluation.datasets import read_dataset
from ..evaluation.one_finger import OneFinger
from ..evaluation.plots import plot_det, plot_roc
from ..evaluation.quality_trial import OURS
from ..evaluation.score_files import read_pair_scores, read_qualities
from ..evaluation.trial_plan import TrialPlan, run_trial
from ..evaluation.trials import PairScores
from ..evaluation.verdicts import judge
from ..matcher import DEFAULT_FMR, Matcher
from ..reports.evaluation import FIGURE_COLUMNS, figure_cells, write_evaluation
from ..system.extras import require
from ..system.outputs import Output, named_origin
from . import options
from .terminal import print_table, with_progress

_PLOTS = {"det.png": plot_det, "roc.png": plot_roc}


def evaluate(
    dataset: options.DatasetArgument,
    against: Annotated[
        Path | None, typer.Option(help="Compare with this set, not within the first.")
    ] = None,
    scores: options.ScoresOption = None,
    quality: Annotated[
        Path | None, typer.Option(help="Other quality measures: a CSV with path, and one for each.")
    ] = None,
    nist: Annotated[
        bool | None, typer.Option(help="Run NFIQ2 and Bozorth3; by default, if installed.")
    ] = None,
    fmr: Annotated[float, typer.Option(min=0, max=1, help="Where to read off the FNMR.")] = 1e-3,
    report: options.ReportOption = None,
    plots: Annotated[Path | None, typer.Option(help="Write det.png and roc.png here.")] = None,
    overwrite: options.OverwriteOption = False,
    as_json: options.JsonOption = False,
    kind: options.KindOption = "auto",
    model: options.ModelOption = None,
    backend: options.BackendOption = "auto",
    precision: options.PrecisionOption = "auto",
    threads: options.ThreadsOption = None,
) -> None:
    """Measure the matcher's error rates, and how well each quality measure predicts its errors."""
    if plots or report:
        require("matplotlib", extra="plots")
    probes = read_dataset(dataset)
    images = probes + (read_dataset(against) if against else [])
    origin = named_origin("evaluate", (dataset, against))
    sources = [*filter(None, (dataset, dataset / "manifest.csv", against, scores, quality))]
    page = Output(report, origin, overwrite) if report else None
    curves = [Output(plots / name, origin, overwrite) for name in _PLOTS] if plots else []
    for output in filter(None, (page, *curves)):
        output.check([*sources, *(image.path for image in images)])
    plan = TrialPlan(
        images,
        probes=len(probes) if against else None,
        kind=kind,
        fmr=fmr,
        nist=bool(find_spec("nbis")) if nist is None else nist,
        given_scores=read_pair_scores(scores, images) if scores else {},
        given_qualities=read_qualities(quality, images) if quality else {},
    )
    assessor = Assessor(model, backend=backend, precision=precision, threads=threads)
    matcher = Matcher(model, backend=backend, precision=precision, threads=threads)
    trial, refused = run_trial(plan, assessor, matcher, with_progress)
    ours, figures = trial.matchers[OURS], trial.figures()
    verdicts = [judge(trial, name, assessor.threshold) for name in trial.matchers]
    for output in curves:
        output.write(_PLOTS[output.path.name]({OURS: ours.curve}))
    if page:
        sets = " against ".join(_name(each) for each in (dataset, against) if each)
        subject = (
            f"Data set {sets}: {len(images)} images of {len({x.finger for x in images})} fingers. "
            f"Quality model {assessor.model_id}, matching model {matcher.model_id}."
        )
        assess = OneFinger(assessor, images, kind).assess
        with page.writing() as partial:
            write_evaluation(partial, subject, trial, figures, verdicts, assess)

    counts = {
        "images": len(images),
        "refused": refused,
        "mated_pairs": int(ours.mated.sum()),
        "non_mated_pairs": int((~ours.mated).sum()),
    }
    rates = _rates(ours, fmr, matcher.threshold())
    if as_json:
        values = {key: rate for key, (_, rate) in rates.items()}
        rest = {"model_id": matcher.model_id, "quality": [asdict(figure) for figure in figures]}
        rest["verdicts"] = [asdict(verdict) for verdict in verdicts]
        print(json.dumps({**counts, "fmr": fmr, **values, **rest}))
        return
    rows = [(key.replace("_", " ").capitalize(), str(count)) for key, count in counts.items()]
    rows += [(label, f"{rate:.3%}") for label, rate in rates.values()]
    too_few = counts["non_mated_pairs"] * fmr < 1
    note = f"; too few non-mated pairs to measure an FMR of {fmr:g}" if too_few else ""
    print_table(("Figure", "Value"), rows, f"model {matcher.model_id}{note}")
    print_table(FIGURE_COLUMNS, map(figure_cells, figures), "A lower pAUC is better.")
    for verdict in verdicts:
        print(f"If you match with {verdict.matcher}:", *verdict.sentences(), sep="\n  ")


def _name(dataset: Path) -> str:
    """With its folder, since many are called `test` or `manifest.csv`."""
    return "/".join(dataset.resolve().parts[1:][-2:])


def _rates(trial: PairScores, fmr: float, threshold: float) -> dict[str, tuple[str, float]]:
    matched, curve = trial.scores >= threshold, trial.curve
    default = f"at the default threshold, set for FMR {DEFAULT_FMR:g}"
    return {
        "eer": ("EER", curve.eer),
        "fnmr": (f"FNMR at FMR {fmr:g}", curve.fnmr_at(fmr)),
        "default_fmr": (f"FMR {default}", float(matched[~trial.mated].mean())),
        "default_fnmr": (f"FNMR {default}", float(1 - matched[trial.mated].mean())),
    }
