"""The study's tables as Markdown, and its plots."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from edgefq.evaluation.plots import plot_cmc, plot_roc
from edgefq.system.files import write_atomically

from .methods import Choice
from .scoring import Trial, decision_figures
from .settings import Settings

_TABLES = {
    "Accuracy": ("impostor accuracy", "genuine accuracy", "accuracy"),
    "F1": ("impostor F1", "genuine F1", "mean F1"),
    "Precision and recall": ("precision", "recall"),
}


@dataclass(frozen=True)
class Outcome:
    choice: Choice
    epochs: float
    threshold: float
    validation_accuracy: float
    trials: dict[str, Trial]


def write_report(
    out: Path,
    settings: Settings,
    enhancement: dict[str, dict[str, float]],
    outcomes: dict[str, Outcome],
) -> Path:
    parts = [
        f"# Enhancement-driven pre-training\n\n`{settings}`",
        _table(
            "Enhancement, on the validation subjects",
            next(iter(enhancement.values())),
            {name: figures.values() for name, figures in enhancement.items()},
        ),
        _table(
            "Training",
            (
                "epochs",
                "learning rate",
                "temperature",
                "momentum",
                "cosine threshold",
                "validation accuracy",
            ),
            {
                name: (
                    o.epochs,
                    o.choice.rate,
                    o.choice.temperature,
                    o.choice.momentum,
                    o.threshold,
                    o.validation_accuracy,
                )
                for name, o in outcomes.items()
            },
        ),
    ]
    for test in next(iter(outcomes.values())).trials:
        parts += _test_section(out, test, outcomes)
    write_atomically(report := out / "report.md", "\n\n".join(parts).encode() + b"\n")
    return report


def _test_section(out: Path, test: str, outcomes: dict[str, Outcome]) -> list[str]:
    trials = {name: outcome.trials[test] for name, outcome in outcomes.items()}
    figures = {
        name: {
            "classifier": decision_figures(trial.log_odds >= 0, trial.mated),
            "cosine": decision_figures(trial.cosines >= outcomes[name].threshold, trial.mated),
        }
        for name, trial in trials.items()
    }
    parts = []
    for title, keys in _TABLES.items():
        columns = [(way, key) for way in ("classifier", "cosine") for key in keys]
        rows = {name: [each[way][key] for way, key in columns] for name, each in figures.items()}
        parts.append(_table(f"{title} on {test}", [f"{way}: {key}" for way, key in columns], rows))
    rows = {name: [trial.curve.eer, trial.cmc[0], trial.cmc[4]] for name, trial in trials.items()}
    parts.append(_table(f"Identification on {test}", ("cosine EER", "rank 1", "rank 5"), rows))

    plots = {
        "roc-cosine": plot_roc({name: trial.curve for name, trial in trials.items()}),
        "roc-classifier": plot_roc({name: t.classifier_curve for name, t in trials.items()}),
        "cmc": plot_cmc({name: trial.cmc for name, trial in trials.items()}),
    }
    for name, picture in plots.items():
        write_atomically(out / f"{test}-{name}.png", picture)
    return [
        *parts,
        *(f"![{plot}](<{test}-{plot}.png>)" for plot in ("roc-cosine", "roc-classifier", "cmc")),
    ]


def _table(title: str, columns: Iterable[str], rows: Mapping[str, Iterable[float]]) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    header = ["Method", *columns]
    body = [line([name, *(f"{value:.3g}" for value in values)]) for name, values in rows.items()]
    return "\n".join([f"## {title}\n", line(header), line(["---"] * len(header)), *body])
