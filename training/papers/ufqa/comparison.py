"""Quality measures compared by paired intervals, over a test set's fingers and over the seeds."""

from dataclasses import dataclass

import numpy as np

from edgefq.evaluation.discard import Discarding
from edgefq.evaluation.quality_trial import QualityTrial
from edgefq.evaluation.verdicts import are_enough_failures

from ..intervals import resampled
from ..tables import Rows, cell, verdict

FULL = "UFQA"
COLUMNS = ("Quality measure", "pAUC", "Utility", f"{FULL}'s lead in pAUC")


@dataclass(frozen=True, eq=False)
class Comparison:
    """As one matcher judges one test set."""

    title: str
    estimates: Rows
    has_enough_failures: bool

    def cells(self) -> list[tuple[str, ...]]:
        ours = self.estimates[FULL]["pAUC"]
        return [
            (
                name,
                cell(row["pAUC"], 1, 4),
                cell(row["utility"], 1, 2) if self.has_enough_failures else "-",
                "" if name == FULL else cell(row["pAUC"] - ours, 1, 4),
            )
            for name, row in self.estimates.items()
        ]

    def sentence(self) -> str:
        if not self.has_enough_failures:
            return "There are too few failures to tell the measures apart."
        return verdict(self.estimates, "pAUC", FULL, lower_is_better=True)


def compare(
    name: str, trial: QualityTrial, matcher: str, models: dict[str, list[np.ndarray]]
) -> Comparison:
    """`models` has each model's scores for each seed.

    Every row gets the same resamplings of the fingers, and every model the same of the seeds.
    """
    scores, fingers = trial.matchers[matcher], trial.mated_fingers(matcher)
    failed, weights = scores.failed(trial.fmr), resampled(fingers)

    def areas(discarding: Discarding) -> np.ndarray:
        return np.array([discarding.area(each) for each in weights])

    unranked = Discarding(failed, np.zeros(len(failed)))
    chance = areas(unranked)
    possible = np.maximum(chance - areas(unranked.perfect()), 1e-12)
    estimates = {}
    for measure, by_seed in (models | {k: [x] for k, x in trial.qualities.items()}).items():
        each = np.stack([areas(scores.discarding(x, trial.fmr)) for x in by_seed], 1)
        area = (each * resampled(np.arange(len(by_seed)))).mean(1)
        estimates[measure] = {"pAUC": area, "utility": (chance - area) / possible}
    title = (
        f"{name}, judged by {matcher}, which fails {failed.sum()} of {len(failed)} mated pairs "
        f"({failed.mean():.1%})"
    )
    return Comparison(title, estimates, are_enough_failures(fingers[failed]))
