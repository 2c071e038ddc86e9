import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgefq import _kernels
from edgefq.matching.calibration import PLAIN_PROJECTION

GRID = np.mgrid[:20, :20].reshape(2, -1).T + 20
SEEDS = st.integers(0, 2**32 - 1)


def descriptors(rng, count):
    values = rng.integers(-7, 8, (count, 64))
    values[:, 0] = 7  # so that packing leaves them as they are
    return values.astype(np.float32)


def cells(values, places, projection=PLAIN_PROJECTION):
    stored = _kernels.pack_cells(values, np.rint(places).astype(np.uint8))
    return _kernels.Cells(stored, _kernels.Projection(projection))


def unit(values):
    """No value is compared as larger than 31 in 64 of its vector's length."""
    return (values / np.linalg.norm(values, axis=1, keepdims=True)).clip(-31 / 64, 31 / 64)


@given(st.integers(1, 160), st.integers(1, 512), SEEDS)
def test_mutual_best_pairs_are_the_nearest_under_the_projection(first_count, second_count, seed):
    rng = np.random.default_rng(seed)
    first, second = descriptors(rng, first_count), descriptors(rng, second_count)
    projection = rng.integers(-31, 32, (32, 64), dtype=np.int8)
    cosines = unit(first @ projection.T) @ unit(second @ projection.T).T
    both = (cells(x, np.zeros((len(x), 2)), projection) for x in (first, second))
    found = {(row, column): cosine for row, column, cosine in _kernels.mutual_best_pairs(*both)}
    for (row, column), cosine in found.items():
        assert cosine == pytest.approx(cosines[row, column], abs=0.04)
        assert cosine > max(cosines[row].max(), cosines[:, column].max()) - 0.07
    for row, column in enumerate(cosines.argmax(1)):
        rivals = np.sort(np.concatenate([cosines[row], cosines[:, column], [0]]))
        assert (row, column) in found or cosines[row, column] < rivals[-3] + 0.07


def test_extreme_values_do_not_overflow():
    loudest = np.array([[7] * 64, [-7] * 64], np.float32)
    both = cells(loudest, np.zeros((2, 2)), np.full((32, 64), 31, np.int8))
    assert np.allclose(_kernels.mutual_best_pairs(both, both), [(0, 0, 1), (1, 1, 1)], atol=0.06)


@given(st.floats(-0.9, 0.9), st.floats(1, 1.25), st.integers(-8, 8), SEEDS)
def test_only_a_plausible_motion_scores(angle, scale, shift, seed):
    rng = np.random.default_rng(seed)
    values = descriptors(rng, len(GRID))
    turn = scale * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])

    def similarity(places):
        first, second = cells(values, GRID), cells(values, places)
        assert _kernels.compare(first, second) == _kernels.compare(second, first)
        return _kernels.compare(first, second)[0]

    assert similarity(GRID) == pytest.approx(400 / 440, abs=0.05)
    assert similarity((GRID - 30) @ turn + 30 + shift) > 0.6
    assert similarity(rng.permutation(GRID)) < 0.05
    assert similarity(GRID * (-1, 1) + (59, 0)) < 0.15  # mirrored


def test_a_calibration_divides_by_the_level_and_repeats_its_last_step():
    both = cells(descriptors(np.random.default_rng(0), len(GRID)), GRID)
    similarity, context = _kernels.compare(both, both)
    form, anywhere = np.zeros((8, 8)), ([-9] * 8, [9] * 8)
    form[0, 0], form[1, 2] = -2, 3
    ratio = similarity / np.exp(context @ form @ context)
    calibration = _kernels.ScoreCalibration(form.ravel().tolist(), 0.01, *anywhere, [0, 1, 1.5])
    assert calibration.decades(both, both) == pytest.approx(2 + (ratio - 1.5) / 0.5, rel=1e-4)
    floored = _kernels.ScoreCalibration(form.ravel().tolist(), 0.5, *anywhere, [0, 4, 5])
    assert floored.decades(both, both) == pytest.approx(similarity / 0.5 / 4, rel=1e-4)
    bounded = _kernels.ScoreCalibration(form.ravel().tolist(), 0.01, [0] * 8, [0] * 8, [0, 1])
    assert bounded.decades(both, both) == pytest.approx(similarity, rel=1e-4)


@given(st.integers(3, 36), st.integers(3, 28), st.integers(0, 448), SEEDS)
def test_a_description_is_each_reliable_cell_less_its_neighbours(rows, columns, most, seed):
    rng = np.random.default_rng(seed)
    maps = rng.normal(size=(rows, columns, 64)).astype(np.float32)
    chances, on_finger = rng.random((rows, columns), np.float32), rng.random((rows, columns)) < 0.8
    found, places, evidence, variety = _kernels.describe(
        maps.transpose(2, 0, 1), chances, on_finger, 0.15, most
    )
    own, weights = maps - 0.9 * cv2.blur(maps, (5, 5)), chances * (on_finger & (chances > 0.15))
    priority = (weights * np.where(np.indices(weights.shape).sum(0) % 2, 0.3, 1)).ravel()
    kept = np.sort(np.argsort(-priority)[: min(most, np.count_nonzero(priority))])
    assert (places @ (1, columns)).tolist() == kept.tolist()
    assert np.allclose(found, own.reshape(-1, 64)[kept], atol=1e-5)
    assert evidence == pytest.approx(weights.sum(), rel=1e-4)
    assert variety * evidence == pytest.approx(((own**2).sum(2) * weights).sum(), rel=1e-4)


@pytest.mark.parametrize(
    "stored", [b"", bytes(33), bytes(34 * 513), b"\x40" + bytes(33), b"\0\xff" + bytes(32)]
)
def test_refuses_cells_out_of_range(stored):
    with pytest.raises(ValueError):
        _kernels.Cells(stored, _kernels.Projection(PLAIN_PROJECTION))
