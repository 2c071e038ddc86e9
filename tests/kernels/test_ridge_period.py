import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgefq import _kernels


@given(st.floats(4.5, 8), st.floats(0, np.pi), st.integers(1, 16))
def test_it_finds_the_period_of_ridges_in_noise(period, angle, count):
    rng, (y, x) = np.random.default_rng(count), np.mgrid[:100, :150]
    ridges = 30 * np.sin((x * np.cos(angle) + y * np.sin(angle)) * 2 * np.pi / period)
    gray = (80 + 0.4 * x + ridges + rng.normal(0, 8, x.shape)).clip(0).astype(np.uint8)
    corners = rng.integers(0, 30, (count, 2), dtype=np.int32)
    for view in (gray, gray[:, 20:130], gray[::-1, ::-1]):
        assert _kernels.patch_periods(view, corners, 4, 16) == pytest.approx(
            [period] * count, rel=0.04
        )


def test_a_flat_patch_or_an_edge_has_none():
    edge = np.repeat([[40] * 32 + [200] * 32], 64, 0).astype(np.uint8)
    for gray in (edge, np.full_like(edge, 90)):
        assert _kernels.patch_periods(gray, np.zeros((1, 2), np.int32), 4, 16) == [0]
