"""The study's report in Markdown, and its plots."""

from dataclasses import asdict, dataclass
from pathlib import Path

from edgefq.evaluation.plots import plot_cmc, plot_roc
from edgefq.system.files import write_atomically

from ..tables import Rows, table, text_table, verdict
from .controls import UNTRAINED
from .enhancement import RAW
from .scoring import Scores, Trial
from .settings import Settings
from .shipped_encoder import WITH, WITHOUT

_WAYS = ("classifier", "cosine")
_DECISION_TABLES = {  # the last column is the one that the sentence judges
    "Accuracy": ("impostor accuracy", "genuine accuracy", "accuracy"),
    "F1": ("impostor F1", "F1"),
    "Precision and recall": ("precision", "recall"),
}
_INTRODUCTION = (
    "Rates are in percent. Brackets hold 95 % intervals, from resampling whole fingers; they do not"
    " cover the choice of seed. A difference is called only where its paired interval excludes"
    " zero. There are three non-mated pairs for each mated one, so rejecting every pair has an"
    " accuracy of 75 %. Chance has an EER of 50 %."
)


@dataclass(frozen=True)
class Outcome:
    chosen: str  # the settings, or the encoder, that had the lowest validation EER
    validation: Scores
    tests: dict[str, Scores]


@dataclass(frozen=True)
class Results:
    validation: Trial
    trials: dict[str, Trial]
    across: list[str]  # the test sets from another domain than training's
    outcomes: dict[str, Outcome]
    enhancement: Rows
    shipped: dict[str, dict[str, Scores]]

    def title(self, test: str) -> str:
        return f"{test} ({'across domains' if test in self.across else 'training domain'})"


def write_report(out: Path, settings: Settings, seed: int, results: Results) -> Path:
    options = ", ".join(f"{name} {value}" for name, value in asdict(settings).items())
    parts = [
        "# Enhancement-driven pre-training",
        f"The settings are {options}, seed {seed}. {_INTRODUCTION}",
        *_eer_sections(results),
        "## Enhancement of generated test prints",
        table(results.enhancement, scale=1, digits=2),
        verdict(results.enhancement, "RMSE", RAW, lower_is_better=True),
        *_shipped_sections(results),
        *_validation_section(results),
    ]
    for test in results.trials:
        parts += _test_sections(out, test, results)
    write_atomically(report := out / "report.md", "\n\n".join(parts).encode() + b"\n")
    return report


def _eers(results: Results, scores: dict[str, dict[str, Scores]], way: str) -> Rows:
    return {
        name: {
            results.title(test): trial.eer(each[test][way])
            for test, trial in results.trials.items()
        }
        for name, each in scores.items()
    }


def _leads(eers: Rows, reference: str) -> Rows:
    return {
        name: {column: eers[reference][column] - eer for column, eer in row.items()}
        for name, row in eers.items()
        if name != reference
    }


def _verdicts(eers: Rows, reference: str) -> str:
    return "\n".join(f"- {verdict(eers, column, reference, True)}" for column in eers[reference])


def _eer_sections(results: Results) -> list[str]:
    eers = _eers(results, {name: each.tests for name, each in results.outcomes.items()}, "cosine")
    return [
        "## EER of the cosine",
        table(eers),
        "These are the points of EER by which each row beats the untrained control.",
        table(_leads(eers, UNTRAINED)),
        _verdicts(eers, UNTRAINED),
    ]


def _shipped_sections(results: Results) -> list[str]:
    parts = []
    for way in ("embedding", "descriptors"):
        eers = _eers(results, results.shipped, way)
        gain = {"Points that enhancement gains": _leads(eers, WITHOUT)[WITH]}
        parts += [f"## EER of the shipped encoder's {way}", table(eers | gain)]
        parts.append(_verdicts(eers, WITHOUT))
    return parts


def _validation_section(results: Results) -> list[str]:
    outcomes = results.outcomes
    eers = {
        name: {"validation EER": results.validation.eer(each.validation["cosine"])}
        for name, each in outcomes.items()
    }
    return [
        "## Validation",
        table(eers),
        "These subjects made every choice, so their figures are optimistic. The choices were:",
        text_table(
            ["Choice"], {name: [each.chosen] for name, each in outcomes.items() if each.chosen}
        ),
    ]


def _test_sections(out: Path, test: str, results: Results) -> list[str]:
    trial, title = results.trials[test], results.title(test)
    scores = {name: outcome.tests[test] for name, outcome in results.outcomes.items()}
    decisions = {}
    for name, outcome in results.outcomes.items():
        curve = results.validation.curve(outcome.validation["cosine"])
        threshold = curve.most_accurate_threshold(results.validation.mated.mean())
        decisions[name] = {
            way: trial.decisions(scores[name][way].numpy() >= least)
            for way, least in zip(_WAYS, (0, threshold), strict=True)
        }
    parts = []
    for heading, keys in _DECISION_TABLES.items():
        rows = {
            name: {f"{way} {key}": each[way][key] for way in _WAYS for key in keys}
            for name, each in decisions.items()
        }
        parts += [f"## {heading} on {title}", table(rows)]
        parts.append(verdict(rows, f"cosine {keys[-1]}", UNTRAINED))

    cmcs = {name: trial.cmc(each["search"]) for name, each in scores.items()}
    ranks = {name: {"rank 1": cmc[0], "rank 5": cmc[4]} for name, cmc in cmcs.items()}
    parts += [f"## Identification on {title}", table(ranks), verdict(ranks, "rank 1", UNTRAINED)]

    plots = {
        f"roc-{way}": plot_roc({name: trial.curve(each[way]) for name, each in scores.items()})
        for way in _WAYS
    } | {"cmc": plot_cmc({name: cmc[:, 0] for name, cmc in cmcs.items()})}
    for name, picture in plots.items():
        write_atomically(out / f"{test}-{name}.png", picture)
    return [*parts, *(f"![{plot}](<{test}-{plot}.png>)" for plot in plots)]
