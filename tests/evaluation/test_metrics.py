import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgefq
from edgefq.evaluation.discard import Discarding, utility
from edgefq.evaluation.verification import ErrorCurve, cumulative_match


@given(st.integers(0, 2**32 - 1))
def test_the_curve_equals_counting(seed):
    rng = np.random.default_rng(seed)
    mated = np.arange(60) < 20
    scores = rng.integers(0, 12, 60) + 4.0 * mated
    curve = ErrorCurve.of(scores, mated)
    accepted = scores >= curve.thresholds[:, None]
    assert np.allclose(curve.fmr, accepted[:, ~mated].mean(1))
    assert np.allclose(curve.fnmr, 1 - accepted[:, mated].mean(1))
    threshold = curve.threshold_at(0.1)
    assert (
        (scores[~mated] >= threshold).sum()
        <= 4
        < (scores[~mated] >= scores[scores < threshold].max()).sum()
    )


def test_rates_of_a_small_case():
    curve = ErrorCurve.of(np.array([1, 2, 3, 6, 4, 7, 8, 9]), np.arange(8) >= 4)
    assert (curve.eer, curve.fnmr_at(0), curve.fnmr_at(0.25)) == (0.25, 0.25, 0)
    with pytest.raises(edgefq.ArgumentError):
        ErrorCurve.of(np.ones(3), np.ones(3, bool))


def test_a_tie_counts_against_the_probe():
    scores = np.array([[0.9, 0.1, 0.2], [0.5, 0.5, 0.7]])
    assert cumulative_match(scores, np.eye(2, 3, dtype=bool), 3).tolist() == [0.5, 0.5, 1]


def test_discarding():
    failed = np.arange(10) == 0
    assert Discarding(failed, np.arange(10)).area() == pytest.approx(0.1 * 0.1)
    assert Discarding(failed, -np.arange(10)).area() == pytest.approx(0.1 * 0.1 + 0.1 / 9)
    assert utility([Discarding(failed, np.arange(10))]) == pytest.approx(1)
    assert utility([Discarding(failed, np.zeros(10))]) == pytest.approx(0)
    assert utility([Discarding(failed & False, np.arange(10))]) is None


@given(st.integers(0, 999))
def test_a_weight_is_a_repeated_pair(seed):
    failed, quality, weights = np.random.default_rng(seed).integers(0, [[2], [6], [4]], (3, 40))
    repeated = Discarding(failed.repeat(weights), quality.repeat(weights))
    assert Discarding(failed, quality).area(weights) == pytest.approx(repeated.area())


def test_the_interval_is_wider_when_failures_share_a_finger():
    trial = Discarding(np.arange(100) < 20, np.zeros(100))
    (low, high), apart = trial.interval(np.arange(100) // 10), trial.interval(np.arange(100) % 10)
    assert low < trial.area() < high and apart == pytest.approx((trial.area(),) * 2)
