from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgefq import FingerName
from edgefq.matching.fusion import Probe, count_pairs, shared_threshold


def fused(scores, same=(), names=None):
    """`scores` has a row for each probe, and `same` the pairs of probes that match each other."""
    rows, columns = np.shape(scores)
    probes = [SimpleNamespace(row=n, name=names and names[0][n]) for n in range(rows)]
    enrolled = [SimpleNamespace(column=n, name=names and names[1][n]) for n in range(columns)]

    def score(a, b):
        return scores[a.row][b.column] if hasattr(b, "column") else 50 * ({a.row, b.row} in same)

    return Probe(probes, SimpleNamespace(score=score)).score(enrolled), count_pairs(
        probes, enrolled
    )


def test_one_finger_keeps_its_score():
    assert fused([[3, 9]])[0] == 9 and fused([[3, 19]])[0] == 19


def test_each_further_finger_adds_what_it_scores_above_chance():
    assert fused([[20, 0, 0], [0, 15, 0], [0, 0, 11]])[0] == 23


def test_no_finger_counts_twice():
    assert fused([[20, 0], [0, 18]], same=[{0, 1}])[0] == 20
    assert fused([[20, 0], [18, 0]])[0] == 20


def test_fingers_of_different_names_are_not_compared():
    index, ring = FingerName.LEFT_INDEX, FingerName.LEFT_RING
    assert fused([[40, 5, 7]], names=([index], [ring, index, None])) == (7, 2)


@given(st.integers(2, 10), st.integers(1, 10), st.integers(0, 2**32 - 1))
def test_another_finger_never_lowers_the_score(rows, columns, seed):
    rng = np.random.default_rng(seed)
    scores = rng.exponential(7, (rows, columns))
    same = [set(rng.integers(rows, size=2).tolist()) for _ in range(rows)]
    assert fused(scores, same)[0] >= fused(scores[:-1], same)[0] - 1e-9


def test_the_threshold_stays_for_a_whole_hand_and_then_rises():
    thresholds = [shared_threshold(1e-4, 10, pairs) for pairs in (10, 20, 40, 400)]
    assert thresholds[0] == thresholds[1] == thresholds[2] == pytest.approx(thresholds[3] - 4)


def test_impostors_hands_pass_no_more_often_than_promised():
    """Calibrated scores of impostors are exponential, at four points a decade."""
    scores = np.random.default_rng(0).exponential(4 / np.log(10), (6000, 4, 4))
    passed = [fused(each)[0] >= shared_threshold(0.01, 4, 16) for each in scores]
    assert 0.005 < np.mean(passed) < 0.013
