"""The study's report: for each test set, its tables and curves, and the t-SNE figures."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from sklearn.manifold import TSNE

from edgefq.evaluation.plots import as_png, new_axes, plot_edc
from edgefq.reports import page

from .comparison import COLUMNS, Comparison, compare
from .judging import JudgedSet

LOW_QUALITY = 40  # where the paper divides its t-SNE figure
_METHOD = (
    "Each matcher is held at an FMR of 0.001. pAUC is the area under the error-against-discard "
    "curve up to 20 % discarded, and lower is better. Utility is 0 for random discarding and 1 for "
    "perfect. A model's figure is the mean over the seeds. Brackets hold 95 % intervals from "
    "resampling whole fingers and the seeds, with the same draws for every row. A difference is "
    "called only where its paired interval excludes zero. The plots show the first seed. AIT is a "
    "re-implementation of the edge sharpness of Kauba et al."
)


@dataclass(frozen=True, eq=False)
class Result:
    name: str
    judged: JudgedSet
    scores: dict[str, list[np.ndarray]]  # by model, for each seed
    features: dict[str, np.ndarray]  # by variant, pooled, for the first seed

    @cached_property
    def comparisons(self) -> dict[str, Comparison]:
        trial = self.judged.trial
        return {each: compare(self.name, trial, each, self.scores) for each in trial.matchers}


def write_report(path: Path, subject: str, results: list[Result]) -> None:
    parts = [page.paragraph(subject), page.note(_METHOD)]
    page.write_page(path, "UFQA", [*parts, *(x for each in results for x in _parts(each))])


def _parts(result: Result) -> Iterator[page.Html]:
    trial, first_seed = result.judged.trial, {k: result.scores[k][0] for k in result.features}
    plotted = replace(trial, qualities=first_seed | trial.qualities)
    for matcher, comparison in result.comparisons.items():
        yield page.heading(comparison.title)
        yield page.table(COLUMNS, comparison.cells())
        yield page.findings([comparison.sentence()])
        yield page.plot(plot_edc(plotted.discardings(matcher)), "Error against discard")
    for name, features in result.features.items():
        yield page.heading(f"t-SNE of {name} on {result.name}")
        yield page.plot(_tsne(features, result.judged.labels), "t-SNE")


def _tsne(features: np.ndarray, labels: np.ndarray) -> bytes:
    """Coloured by label, not by prediction, which would divide any model's own features."""
    rows = np.flatnonzero(~np.isnan(labels))
    places = TSNE(perplexity=min(30, len(rows) / 4), random_state=0).fit_transform(features[rows])
    axes, low = new_axes("", ""), labels[rows] < LOW_QUALITY
    axes.scatter(*places[low].T, s=12, color="tab:red", label=f"Label under {LOW_QUALITY}")
    axes.scatter(*places[~low].T, s=12, color="tab:blue", label=f"{LOW_QUALITY} or more")
    return as_png(axes)
