import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgefq_calibration import _histograms
from edgefq_calibration.ranges import Histogram


@given(st.integers(0, 999), st.integers(1, 3000))
def test_streaming_counts_what_numpy_counts_at_once(seed, size):
    rng, histogram = np.random.default_rng(seed), Histogram()
    parts = [
        (rng.normal(0, 10**n, size) * (rng.random(size) < 0.7)).astype("f4") for n in (-2, 1, 0)
    ]
    for part in parts:
        histogram.add(part)
    magnitudes = np.abs(np.concatenate(parts))
    edges = np.arange(len(histogram.counts) + 1) * histogram.width
    assert np.array_equal(histogram.counts, np.histogram(magnitudes[magnitudes > 0], edges)[0])


def squared_error(counts, kept, levels):
    beyond = np.arange(len(counts)) + 0.5 - kept
    return counts @ np.where(beyond > 0, beyond**2, (kept / levels) ** 2 / 12)


def divergence(counts, kept, levels):
    clipped, rounded = counts[:kept].astype(float), np.zeros(kept)
    clipped[-1] += counts[kept:].sum()
    for level in range(levels):
        part = slice(level * kept // levels, (level + 1) * kept // levels)
        rounded[part] = (counts[part] > 0) * counts[part].sum() / max((counts[part] > 0).sum(), 1)
    if rounded[-1] == 0:
        return np.inf
    p, q = (each[clipped > 0] / each.sum() for each in (clipped, rounded))
    return p @ np.log(p / q)


@pytest.mark.parametrize(
    ("search", "cost"),
    [(_histograms.least_squared_error, squared_error), (_histograms.least_divergence, divergence)],
)
@given(seed=st.integers(0, 999))
def test_each_search_finds_the_least_cost(search, cost, seed):
    counts = np.histogram(np.random.default_rng(seed).exponential(size=4000), 128)[0]
    costs = [cost(counts, kept, 8) for kept in range(8, 129)]
    assert cost(counts, search(counts, 8), 8) == pytest.approx(min(costs))


def test_all_methods_but_minmax_clip_an_outlier():
    (histogram := Histogram()).add(
        np.append(np.random.default_rng(0).normal(size=10**6), 40).astype("f4")
    )
    assert histogram.range("minmax")[1] == 40
    assert all(3 < histogram.range(method)[1] < 16 for method in ("percentile", "entropy", "mse"))
