import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

import edgefq
from edgefq import _kernels


def around(values, radius):
    side = 2 * radius + 1
    return sliding_window_view(np.pad(values, radius, "edge"), (side, side)).sum((2, 3))


def reference(gray):
    image = np.pad(gray, [(0, -side % 8) for side in gray.shape], "edge").astype(float)
    gx, gy = (
        cv2.Sobel(image, -1, *d, borderType=cv2.BORDER_REPLICATE) / 8 for d in ((1, 0), (0, 1))
    )

    def mean(values):
        return around(values.reshape(len(values) // 8, 8, -1, 8).mean((1, 3)), 1) / 9

    energy = mean(gx**2 + gy**2)
    directed_energy = np.hypot(mean(gx**2 - gy**2), 2 * mean(gx * gy))
    flat = mean(image**2) - mean(image) ** 2 < 60
    directed = ~flat & (directed_energy > 0.12 * energy) & (directed_energy > 1)
    unclear = ~directed | (directed_energy < 0.45 * energy)
    unusable = flat | (around(directed, 1) < 3)
    grades = 4 - unclear - np.where(around(unusable, 2) > 0, 2, around(unclear, 2) > 0)
    grades[:2] = grades[-2:] = grades[:, :2] = grades[:, -2:] = 1
    return grades * ~unusable


@given(st.integers(1, 150), st.integers(1, 150), st.integers(0, 2**32 - 1))
def test_equals_the_reference(height, width, seed):
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:height, :width]
    rings = np.sin(np.hypot(x - 70, y - 60) / 1.4) * rng.uniform(0, 2) * x
    gray = (128 + rings + rng.normal(0, rng.uniform(0, 60), x.shape)).clip(0, 255).astype(np.uint8)
    assert np.array_equal(_kernels.block_quality(gray), reference(gray))


def test_a_print_shows_every_grade_and_a_wiped_half_none(contact):
    assert np.array_equal(edgefq.block_map(contact).grades, reference(contact))
    assert set(np.unique(edgefq.block_map(contact).grades)) == {0, 1, 2, 3, 4}
    wiped = contact.copy()
    wiped[200:] = 200
    assert not edgefq.block_map(wiped).grades[27:].any()
    assert 0.3 < edgefq.block_map(wiped).ratio / edgefq.block_map(contact).ratio < 0.6
