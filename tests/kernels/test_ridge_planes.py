import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgefq import _kernels


def reference(gray, mask):
    def total(values):
        return cv2.boxFilter(
            values * (mask > 0), -1, (13, 13), normalize=False, borderType=cv2.BORDER_CONSTANT
        )

    levels = gray.astype(float)
    count = np.maximum(total(np.ones_like(levels)), 1)
    mean = total(levels) / count
    z = (levels - mean) / np.sqrt(total(levels**2) / count - mean**2 + 1)
    return np.dstack([(128 + 48 * z * (mask > 0)).clip(0, 255), levels * (mask > 0)])


@given(st.integers(1, 70), st.integers(1, 70), st.integers(0, 255), st.integers(0, 2**32 - 1))
def test_equals_the_reference(height, width, darkest, seed):
    rng = np.random.default_rng(seed)
    gray = rng.integers(darkest, 256, (height, width), dtype=np.uint8)
    mask = rng.choice(np.array([0, 1, 255], np.uint8), gray.shape, p=[0.1, 0.45, 0.45])
    assert np.abs(_kernels.ridge_planes(gray, mask) - reference(gray, mask)).max() < 0.51


def test_refuses_a_mask_of_another_size():
    with pytest.raises(ValueError, match="differ in size"):
        _kernels.ridge_planes(np.zeros((4, 4), np.uint8), np.zeros((4, 5), np.uint8))
