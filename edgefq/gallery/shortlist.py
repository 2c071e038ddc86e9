"""The embeddings of a gallery in memory, kept level with whatever any process stores."""

import threading
import time
from array import array

import numpy as np

from .. import _kernels
from ..runtime.contract import EMBEDDING_SIZE
from . import forks
from .records import Records, Version


class Shortlist:
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._lock = threading.Lock()
        self._reset()
        forks.watch(self)

    def nearest(self, records: Records, embeddings: np.ndarray, count: int) -> list[list[int]]:
        """The slots that are most like each embedding."""
        with self._lock:
            self._catch_up(records)
            rows = self._index.search(embeddings, min(count, len(self._slots)), self._threads)[0]
            return [[self._slots[row] for row in each] for each in rows.tolist()]

    def forget_removed(self, records: Records) -> None:
        with self._lock:
            if self._version.changes:
                self._catch_up(records)

    def after_fork(self) -> None:
        if self._lock.locked():  # by a thread that the child lacks, and perhaps halfway
            self._lock = threading.Lock()
            self._reset()

    def _reset(self) -> None:
        self._index = _kernels.CosineIndex(EMBEDDING_SIZE)
        self._slots = array("q")  # of each of the index's rows
        self._version, self._known_slots = Version(), 0
        self._caught_up_at = 0.0

    def _catch_up(self, records: Records) -> None:
        if (version := records.version()) == self._version:
            return
        if not records.follows(self._version):
            if records.began_at < self._caught_up_at and version.changes < self._version.changes:
                return  # another thread's snapshot was later
            self._reset()  # a backup has been restored
        try:
            for batch in records.changes_since(self._version.changes):
                self._drop([slot for slot, _ in batch if slot < self._known_slots])
                embeddings = b"".join(data for _, data in batch if data)
                vectors = np.frombuffer(embeddings, np.int8).reshape(-1, EMBEDDING_SIZE)
                self._index.add(vectors.astype(np.float32))
                self._slots.extend(slot for slot, data in batch if data)
        except BaseException:
            self._reset()
            raise
        self._version, self._known_slots = version, records.counts.slots
        self._caught_up_at = time.monotonic()

    def _drop(self, slots: list[int]) -> None:
        if slots:
            for row in np.flatnonzero(np.isin(self._slots, slots))[::-1].tolist():
                self._index.remove(row)
                self._slots[row] = self._slots[-1]
                self._slots.pop()
