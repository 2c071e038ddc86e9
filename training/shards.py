"""Data that is made in parallel, a shard at a time, so that a stopped run loses little."""

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from .progress import progress
from .run import Run

Shard = dict[str, Tensor]
Maker = Callable[[int], dict[str, np.ndarray]]


class _Shards(Dataset[int]):
    def __init__(self, run: Run, names: Sequence[str], make: Maker) -> None:
        self.run, self.names, self.make = run, names, make

    def __getitem__(self, number: int) -> int:
        arrays = self.make(number)
        self.run.save(self.names[number], {k: torch.from_numpy(v) for k, v in arrays.items()})
        return number


def cached_shards(run: Run, title: str, names: Sequence[str], make: Maker) -> list[Shard]:
    """`make` takes a shard's number. It runs in a process for each of PyTorch's threads."""
    missing = [n for n, name in enumerate(names) if run.rank == 0 and not run.path(name).exists()]
    workers = min(torch.get_num_threads(), len(missing))
    loader = DataLoader(
        _Shards(run, names, make),
        batch_size=None,
        sampler=missing,
        num_workers=workers * (workers > 1),
        worker_init_fn=_keep_to_one_thread,
    )
    with progress(run, title, len(names)) as show:
        for done, _ in enumerate(loader, len(names) - len(missing) + 1):
            show(done, "")
    run.wait_for_all()
    return [run.load(name) for name in names]


def _keep_to_one_thread(_: Any) -> None:
    cv2.setNumThreads(0)


class Rows:
    """One field of some shards as one table, without copying it out of their files."""

    def __init__(self, shards: list[Shard], field: str) -> None:
        self.rows = [row for shard in shards for row in shard[field]]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: np.ndarray) -> Tensor:
        return torch.stack([self.rows[row] for row in rows])
