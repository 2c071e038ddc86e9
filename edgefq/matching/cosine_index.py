"""The nearest vectors by cosine, among millions."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike

from .. import _kernels
from ..errors import ArgumentError, check_count
from ..runtime.threads import thread_count

_ROWS_AT_ONCE = 4096  # so that converting a large array does not copy all of it


class CosineIndex:
    """Keeps ten bits of each value, so cosines are within about 0.001. Threads may share one."""

    def __init__(self, vectors: ArrayLike, *, threads: int | None = None) -> None:
        """A row for each vector, of any length but zero. The array is not kept."""
        self.threads = thread_count(threads)
        with _as_argument_error():
            rows = _numbers(vectors)
            if rows.ndim != 2:
                raise ValueError(f"vectors are the rows of a 2-D array, not of {rows.shape}")
            self._index = _kernels.CosineIndex(rows.shape[1])
            for start in range(0, len(rows), _ROWS_AT_ONCE):
                self._index.add(np.asarray(rows[start : start + _ROWS_AT_ONCE], np.float32))

    def __len__(self) -> int:
        return len(self._index)

    def search(self, queries: ArrayLike, k: int = 10) -> tuple[np.ndarray, np.ndarray]:
        """Rows and cosines, best first, for one query or rows of them. At most `len(self)`."""
        k = min(check_count("k", k), len(self))
        with _as_argument_error():
            asked = _numbers(queries).astype(np.float32, copy=False)
            rows, cosines = self._index.search(np.atleast_2d(asked), k, self.threads)
        return (rows[0], cosines[0]) if asked.ndim == 1 else (rows, cosines)


def _numbers(values: ArrayLike) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "fiu":
        raise ValueError(f"vectors hold real numbers, not {array.dtype}")
    return array


@contextmanager
def _as_argument_error() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ArgumentError(str(error)) from None
