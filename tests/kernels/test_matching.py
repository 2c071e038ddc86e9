import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgefq import _kernels

GRID = np.mgrid[:20, :20].reshape(2, -1).T + 20


def descriptors(rng, count):
    return rng.integers(-7, 8, (count, 64), dtype=np.int8)


def cells(values, places):
    return _kernels.Cells(values, np.rint(places).astype(np.uint8))


@given(st.integers(1, 512), st.integers(1, 512), st.integers(0, 2**32 - 1))
def test_mutual_best_pairs_equal_the_reference(first_count, second_count, seed):
    rng = np.random.default_rng(seed)
    first, second = descriptors(rng, first_count), descriptors(rng, second_count)
    a, b = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (first, second))
    cosines = a @ b.T
    expected = {
        (row, column): cosines[row, column]
        for row, column in enumerate(cosines.argmax(1))
        if cosines[:, column].argmax() == row and cosines[row, column] > 0
    }
    found = _kernels.mutual_best_pairs(*(cells(x, np.zeros((len(x), 2))) for x in (first, second)))
    assert {(row, column): cosine for row, column, cosine in found} == pytest.approx(
        expected, abs=1e-5
    )


def test_extreme_values_do_not_overflow():
    loudest = np.array([[7] * 64, [-7] * 64], np.int8)
    both = cells(loudest, np.zeros((2, 2)))
    assert np.allclose(_kernels.mutual_best_pairs(both, both), [(0, 0, 1), (1, 1, 1)], atol=1e-5)


@given(st.floats(-0.9, 0.9), st.floats(0.8, 1.25), st.integers(-8, 8), st.integers(0, 2**32 - 1))
def test_only_a_plausible_motion_scores(angle, scale, shift, seed):
    rng = np.random.default_rng(seed)
    values = descriptors(rng, len(GRID))
    turn = scale * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])

    def score(places):
        return _kernels.match_score(cells(values, GRID), cells(values, places))

    assert score(GRID) == pytest.approx(400 / 440, abs=1e-3)
    assert score((GRID - 30) @ turn + 30 + shift) > 0.8
    assert score(rng.permutation(GRID)) < 0.1
    assert score(GRID * (-1, 1) + (59, 0)) < 0.3  # mirrored


@pytest.mark.parametrize(
    ("values", "places"),
    [
        (np.full((1, 64), 8), [[0, 0]]),
        (np.zeros((1, 64)), [[64, 0]]),
        (np.zeros((1, 63)), [[0, 0]]),
        (np.zeros((2, 64)), [[0, 0]]),
        (np.zeros((513, 64)), np.zeros((513, 2))),
        (np.zeros((0, 64)), np.zeros((0, 2))),
    ],
)
def test_refuses_cells_out_of_range(values, places):
    with pytest.raises(ValueError):
        cells(values.astype(np.int8), places)
