"""CosineIndex beside faiss and NumKong, on one thread: python benchmarks/index.py STRANGERS

STRANGERS is the folder from strangers.py. This needs faiss-cpu and numkong.
"""

import sys
from functools import partial
from pathlib import Path

import faiss
import numkong
import numpy as np
from strangers import read_strangers
from threadpoolctl import threadpool_limits

import edgefq
from edgefq.evaluation.latency import milliseconds

MILLION, K = 1_000_000, 10


def unit(vectors: np.ndarray) -> np.ndarray:
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors


def as_int8(vectors: np.ndarray) -> np.ndarray:
    parts = np.array_split(vectors, len(vectors) // 10_000 + 1)
    return np.concatenate(
        [np.rint(127 * x / abs(x).max(1, keepdims=True)).astype("i1") for x in parts]
    )


def median(call, repeats: int) -> float:
    return float(np.median(milliseconds(call, repeats)))


def compare(title: str, vectors: np.ndarray, queries: np.ndarray) -> None:
    index, flat = edgefq.CosineIndex(vectors, threads=1), faiss.IndexFlatIP(vectors.shape[1])
    flat.add(vectors)
    codes, one = as_int8(vectors), as_int8(queries[:1])

    def numkong_search() -> np.ndarray:
        return np.argpartition(np.asarray(numkong.cdist(one, codes, "angular"))[0], K)[:K]

    ours = np.median([median(partial(index.search, query, K), 1) for query in queries[:20]])
    faiss.cvar.distance_compute_blas_threshold = 10**9
    print(
        f"{title}, one query: {ours:.1f} ms; NumKong int8 {median(numkong_search, 7):.1f}, "
        f"faiss flat {median(partial(flat.search, queries[:1], K), 5):.1f}"
    )
    faiss.cvar.distance_compute_blas_threshold = 1
    ours, theirs = (median(partial(each.search, queries, K), 3) for each in (index, flat))
    pairs = zip(index.search(queries, K)[0], flat.search(queries, K)[1], strict=True)
    recall = np.mean([np.isin(*pair) for pair in pairs])
    print(
        f"{title}, {len(queries)} queries: {ours:.0f} ms; "
        f"faiss flat {theirs:.0f}; recall {recall:.3f}"
    )


if __name__ == "__main__":
    threadpool_limits(1)
    rng = np.random.default_rng(0)
    own = np.array([template.embedding for template in read_strangers(Path(sys.argv[1]))])
    queries, own = own[:100], own[100:]
    compare(f"{len(own)} of the model's embeddings", own, queries)
    spread = np.linalg.cholesky(np.cov(own.T) + 1e-9 * np.eye(512)).astype(np.float32)
    like_them = unit(rng.standard_normal((MILLION, 512), np.float32) @ spread.T + own.mean(0))
    compare("1M with their mean and covariance", like_them, queries)
    del like_them
    random = unit(rng.standard_normal((MILLION + 100, 512), np.float32))
    compare("1M random", random[100:], random[:100])
