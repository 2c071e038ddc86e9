"""An evaluation's tables, plots, and best and worst samples."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from ..evaluation.datasets import LabelledImage
from ..evaluation.plots import plot_det, plot_edc
from ..evaluation.quality_trial import OURS, Figure, QualityTrial
from ..evaluation.verdicts import Verdict
from ..results import Assessment
from . import page

FIGURE_COLUMNS = ("Matcher", "Quality measure", "pAUC", "95 % interval", "Utility")
_SAMPLES_SHOWN = 8


def figure_cells(figure: Figure) -> tuple[str, ...]:
    interval = f"{figure.low:.4f} to {figure.high:.4f}"
    utility = "-" if figure.utility is None else f"{round(figure.utility, 2) + 0:.2f}"
    return figure.matcher, figure.measure, f"{figure.pauc:.4f}", interval, utility


def _discard_parts(trial: QualityTrial, figures: list[Figure]) -> Iterator[page.Html]:
    yield page.heading("Error against discard")
    yield page.note(
        f"{len(trial.images)} images. Each matcher is held at an FMR of {trial.fmr:g}. pAUC is the "
        "area under the error-against-discard curve up to 20 % discarded: lower is better. Its "
        "interval resamples fingers. Utility is 0 for random discarding and 1 for perfect. AIT is "
        "a re-implementation of the edge sharpness of Kauba et al."
    )
    for matcher, scores in trial.matchers.items():
        failed = scores.failed(trial.fmr)
        yield page.subheading(
            f"Judged by {matcher}, which fails {failed.sum()} of {len(failed)} mated pairs"
        )
        rows = [figure_cells(figure)[1:] for figure in figures if figure.matcher == matcher]
        yield page.table(FIGURE_COLUMNS[1:], rows)
        yield page.plot(plot_edc(trial.discardings(matcher)), "Error against discard")


def write_evaluation(
    path: Path,
    subject: str,
    trial: QualityTrial,
    figures: list[Figure],
    verdicts: list[Verdict],
    assess: Callable[[LabelledImage], Assessment],
) -> None:
    """`subject` names the data set and the models."""

    def samples(rows: np.ndarray) -> page.Html:
        images = [trial.images[row] for row in rows[:_SAMPLES_SHOWN]]
        return page.captures((image.path.name, assess(image)) for image in images)

    worst_first = np.argsort(trial.qualities[OURS], kind="stable")
    curves = {name: scores.curve for name, scores in trial.matchers.items()}
    parts = [
        page.paragraph(subject),
        page.note("This page shows fingerprints."),
        *(part for verdict in verdicts for part in _verdict_parts(verdict)),
        *_discard_parts(trial, figures),
        page.heading("The matchers' error rates"),
        page.plot(plot_det(curves), "Detection error trade-off"),
        page.heading("The lowest scores, with their quality maps"),
        samples(worst_first),
        page.heading("The highest scores"),
        samples(worst_first[::-1]),
    ]
    page.write_page(path, "Quality evaluation", parts)


def _verdict_parts(verdict: Verdict) -> Iterator[page.Html]:
    yield page.heading(f"If you match with {verdict.matcher}")
    yield page.findings(verdict.sentences())
    rows = [
        (
            f"{row.threshold:g}" + (" (use this)" if row is verdict.advised else ""),
            f"{row.retake_rate:.1%}",
            "-" if row.error_rate is None else f"{row.error_rate:.1%}",
            f"{row.failures} of {row.pairs}",
        )
        for row in verdict.thresholds
    ]
    columns = ("Score threshold", "Retake rate", "Error rate", "Failed pairs")
    yield page.table(columns, rows, chosen=verdict.thresholds.index(verdict.advised))
    yield page.note(
        "The retake rate is the share of images under the threshold. The error rate is the FNMR "
        "of the mated pairs whose images both pass. A lead is the peer's pAUC less edgefq's."
    )
