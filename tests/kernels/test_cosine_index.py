import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgefq
from edgefq import _kernels

SHAPES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "positive": lambda rng, size: rng.random(size) + 1e-3,
    "sparse": lambda rng, size: rng.normal(size=size) * (rng.random(size) < 0.02) + 1e-4,
    "huge": lambda rng, size: rng.normal(size=size) * 1e30,
}


def exact(queries, vectors):
    queries, vectors = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in (queries, vectors))
    return queries @ vectors.T


@given(
    st.integers(1, 1500), st.integers(1, 600), st.integers(1, 19), st.sampled_from(sorted(SHAPES))
)
def test_it_finds_what_exact_search_does(count, size, asked, shape):
    rng = np.random.default_rng(count)
    vectors, queries = (SHAPES[shape](rng, (n, size)) for n in (count, asked))
    rows, cosines = edgefq.CosineIndex(vectors).search(queries, k=10)
    truth = exact(queries, vectors)
    assert rows.shape == (asked, min(count, 10)) and (np.diff(cosines) <= 0).all()
    np.testing.assert_allclose(cosines, np.take_along_axis(truth, rows, 1), atol=2e-3)
    assert (np.sort(truth)[:, ::-1][:, :10] - cosines).mean() < 1e-3


def test_threads_and_batches_agree_and_recall_is_high():
    rng = np.random.default_rng(0)
    vectors, queries = rng.normal(size=(6000, 512)), rng.normal(size=(60, 512))
    truth = np.argsort(-exact(queries, vectors))[:, :10]
    index = edgefq.CosineIndex(vectors, threads=3)
    for rows in (index.search(queries)[0], [index.search(each)[0] for each in queries]):
        assert np.mean([np.isin(a, b) for a, b in zip(rows, truth, strict=True)]) >= 0.99


def test_vectors_that_the_coarse_scan_cannot_tell_apart_are_all_rescored():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=64) + 0.05 * rng.normal(size=(4000, 64))
    queries = rng.normal(size=(200, 64))
    cosines = edgefq.CosineIndex(vectors, threads=1).search(queries, k=3)[1]
    np.testing.assert_allclose(cosines, np.sort(exact(queries, vectors))[:, :-4:-1], atol=2e-3)


def test_the_last_vector_takes_a_removed_ones_row():
    vectors = np.random.default_rng(0).normal(size=(300, 70)).astype(np.float32)
    (index := _kernels.CosineIndex(70)).add(vectors)
    index.remove(3)
    with pytest.raises(ValueError, match="zero"):
        index.add(np.stack([vectors[3], 0 * vectors[3]]))
    rows, cosines = index.search(vectors[[299, 3]], 1, 1)
    assert len(index) == 299 and rows[0, 0] == 3 and cosines[0, 0] > 0.999 > 0.6 > cosines[1, 0]


@pytest.mark.parametrize(
    ("vectors", "query", "k", "cause"),
    [
        (np.ones(4), np.ones(4), 1, "2-D"),
        (np.full((2, 4), np.nan), np.ones(4), 1, "not finite"),
        (np.ones((2, 4)), np.zeros(4), 1, "zero"),
        (np.ones((2, 4)), np.ones(5), 1, "rows of 4"),
        (np.ones((2, 4)), np.ones(4), 0, "k must"),
        ([["a"]], np.ones(1), 1, "real numbers"),
    ],
)
def test_wrong_arguments_name_the_cause(vectors, query, k, cause):
    with pytest.raises(edgefq.ArgumentError, match=cause):
        edgefq.CosineIndex(vectors).search(query, k)
