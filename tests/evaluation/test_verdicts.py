from pathlib import Path

import numpy as np
import pytest

from edgefq.evaluation.datasets import LabelledImage
from edgefq.evaluation.quality_trial import OURS, QualityTrial
from edgefq.evaluation.trials import PairScores, choose_pairs
from edgefq.evaluation.verdicts import judge

IMAGES = [LabelledImage(Path(f"{n}.png"), str(n // 4), None) for n in range(200)]
NOISE = np.random.default_rng(0).uniform(0, 100, 200)


def verdict(bad, ours, **peers):
    """Every pair with a bad image fails."""
    pairs = choose_pairs(IMAGES)
    scores = 50.0 * ((pairs[:, 0] // 4 == pairs[:, 1] // 4) & ~bad[pairs].any(1))
    matchers = {"m": PairScores.of(IMAGES, pairs, scores)}
    return judge(QualityTrial(IMAGES, matchers, {OURS: ours, **peers}, 1e-3), "m", 25)


def test_a_lead_is_called_only_when_its_paired_interval_excludes_zero():
    bad = np.arange(200) % 16 == 0
    knowing = np.where(bad, 45, 75)
    found = verdict(bad, knowing, noise=NOISE, twin=knowing / 2)
    assert [each.outcome for each in found.comparisons] == ["better", "no_difference"]
    assert (found.comparisons[1].low, found.comparisons[1].high) == (0, 0)
    assert "score beats noise" in found.sentences()[0]
    assert verdict(bad, NOISE, knowing=knowing).comparisons[0].outcome == "worse"


def test_the_table_counts_retakes_and_errors_and_advises_the_lowest_that_helps():
    bad = np.arange(200) % 16 == 0
    found = verdict(bad, np.where(bad, 45, 75))
    rows = {row.threshold: row for row in found.thresholds}
    assert (rows[25].retake_rate, rows[25].failures, rows[25].pairs) == (0, 39, 300)
    assert (rows[50].retake_rate, rows[50].error_rate) == (13 / 200, 0)
    assert rows[80].error_rate is None and found.advised is rows[50]


@pytest.mark.parametrize("bad", [[], [0, 4, 8], range(8)], ids=["none", "nine", "two fingers"])
def test_too_few_failures_give_no_verdict_and_keep_the_default(bad):
    bad = np.isin(np.arange(200), bad)
    found = verdict(bad, np.where(bad, 45, 75), noise=NOISE)
    assert "too few failures to tell" in found.sentences()[0] and found.advised.threshold == 25
