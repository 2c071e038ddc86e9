import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgefq import _kernels
from edgefq.images.region import Region

GRID = np.mgrid[50:251:100, 50:251:100].reshape(2, -1).T


@given(st.floats(4.5, 7), st.floats(0, np.pi), st.integers(3, 16))
def test_it_finds_the_period_of_ridges_in_noise(period, angle, count):
    rng, (y, x) = np.random.default_rng(count), np.mgrid[:100, :150]
    ridges = 30 * np.sin((x * np.cos(angle) + y * np.sin(angle)) * 2 * np.pi / period)
    gray = (80 + 0.4 * x + ridges + rng.normal(0, 8, x.shape)).clip(0).astype(np.uint8)
    centres = rng.uniform(0, 100, (count, 2))
    for view in (gray, gray[:, 20:130], gray[::-1, ::-1]):
        found = _kernels.measure_period(Region(view), centres, 4, 16)
        assert found == pytest.approx(period, rel=0.04)


@pytest.mark.parametrize("period", [4.5, 6, 9.3, 15])
def test_it_measures_rings_in_the_frames_pixels(period):
    y, x = np.mgrid[:300, :300]
    rings = (128 + x / 10 + 5 * np.sin(2 * np.pi * np.hypot(x + 50, y) / period)).astype(np.uint8)
    found = _kernels.measure_period(Region(rings, step=2), 2 * GRID, 8, 42)
    assert found == pytest.approx(2 * period, rel=0.03)


def test_a_flat_patch_an_edge_or_noise_has_none():
    edge = np.repeat([[40] * 32 + [200] * 32], 64, 0).astype(np.uint8)
    noise = np.random.default_rng(0).integers(0, 256, (300, 300), dtype=np.uint8)
    for gray in (edge, np.full_like(edge, 90), noise):
        assert _kernels.measure_period(Region(gray), GRID, 4, 16) is None
