"""Whatever arrays a kernel is given, it answers or raises. CI also runs this under sanitizers."""

from contextlib import suppress

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from edgefq import _kernels
from edgefq.images.region import Region

SIDES = st.sampled_from([0, 1, 2, 3, 16, 34, 63, 64, 65, 130])
SPECIAL = [np.nan, np.inf, -np.inf, 0, 1e38, -1e-40]


@settings(max_examples=60)
@given(SIDES, SIDES, st.integers(0, 999), st.floats(width=32), st.floats(width=32))
def test_no_input_crashes_a_kernel(height, width, seed, low, high):
    rng = np.random.default_rng(seed)

    def levels(*shape, below=256):
        return rng.integers(below, size=shape).astype(np.uint8)[:: rng.choice([1, -1])]

    def floats(*shape):
        odd = rng.random(shape) < rng.choice([0, 0.1])
        return np.where(odd, rng.choice(SPECIAL, shape), rng.normal(0, 3, shape)).astype(np.float32)

    def compare():
        stored = _kernels.pack_cells(floats(height, 64), levels(height, 2, below=64))
        cells = _kernels.Cells(
            stored, _kernels.Projection(levels(64, 64, below=43).view("i1") - 21)
        )
        assert 0 <= _kernels.compare(cells, cells)[0] <= 1
        calibration = _kernels.ScoreCalibration(
            floats(64).tolist(), low, [-9] * 8, [9] * 8, [0, high]
        )
        assert calibration.decades(cells, cells) >= 0

    def search():
        (index := _kernels.CosineIndex(width)).add(floats(height, width))
        index.remove(seed % 4)
        assert np.isfinite(index.search(floats(9, width), seed, 2)[1]).all()

    for call in (
        lambda: _kernels.block_quality(levels(height, width)),
        lambda: _kernels.ridge_planes(levels(height, width), levels(height, width + seed % 2)),
        lambda: _kernels.skin_log_odds(levels(height, width, 3), floats(height, width)),
        lambda: _kernels.measure_period(
            Region(levels(height, width)), floats(seed % 18, 2), low, high
        ),
        lambda: _kernels.count_cells(levels(height, width).tobytes()),
        lambda: _kernels.describe(
            floats(64, height, width), floats(height, width), levels(height, width) > 9, low, seed
        ),
        compare,
        search,
    ):
        with suppress(ValueError, IndexError):
            call()
