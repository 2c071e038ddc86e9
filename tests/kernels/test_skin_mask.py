import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgefq import _kernels

SKIN_TONES = [(246, 237, 228), (234, 218, 186), (160, 126, 86), (96, 65, 52), (41, 36, 32)]


def reference(rgb, prior):
    r, g, b = np.moveaxis(rgb.astype(np.float32), 2, 0)
    total = r + g + b + 12
    axes = (
        np.sqrt(total * np.float32(256 / 780)),
        5.5 + 40 * (r - g) / total,
        9.5 + 40 * (b - g) / total,
    )
    cells = tuple(axis.astype(int).clip(0, 15) for axis in axes)
    if not ((prior > 2).any() and (prior < -2).any()):
        return prior

    def shares(chosen):
        counts = np.zeros((16, 16, 16))
        np.add.at(counts, cells, chosen)
        for axis in range(3):
            counts = np.apply_along_axis(np.convolve, axis, counts, np.array([1, 4, 1]) / 6, "same")
        return counts / chosen.sum() + 1e-3

    return prior + np.log(shares(prior > 2) / shares(prior < -2)).clip(-4, 4)[cells]


@given(st.integers(1, 60), st.integers(1, 60), st.integers(0, 2**32 - 1))
def test_equals_the_reference(height, width, seed):
    rng = np.random.default_rng(seed)
    prior = rng.normal(0, 3, (height, width)).astype(np.float32)
    colours = rng.uniform(0, 255, 3) + rng.normal(0, 6, 3) * prior[..., None]
    rgb = (colours + rng.normal(0, 8, colours.shape)).clip(0, 255).astype(np.uint8)
    np.testing.assert_allclose(_kernels.skin_log_odds(rgb, prior), reference(rgb, prior), atol=0.05)


@pytest.mark.parametrize("light", [(1, 1, 1), (0.7, 0.9, 1), (0.8, 1, 0.75), (0.3, 0.3, 0.3)])
@pytest.mark.parametrize("backdrop", [(180, 110, 50), (190, 185, 160)], ids=["wood", "beige"])
def test_colour_moves_a_misplaced_edge_for_every_tone(backdrop, light):
    x = np.tile(np.arange(60), (40, 1))
    prior, is_skin = ((30 - x) / 4).astype(np.float32), x < 25
    noise = np.random.default_rng(0).normal(0, 1, (40, 60, 1))
    for tone in SKIN_TONES:
        rgb = (np.where(is_skin[..., None], tone, backdrop) * light + noise).astype(np.uint8)
        assert np.mean((_kernels.skin_log_odds(rgb, prior) > 0) == is_skin) > 0.99, tone
