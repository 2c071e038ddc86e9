"""Crops as the trained layers take them. What frozen layers make of each is computed once."""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from edgefq.runtime.bundle import short_id

from ...run import Run
from ...shards import Rows
from .model import FixedLayers

_BATCH = 16


@dataclass(frozen=True, eq=False)
class Inputs:
    run: Run
    fixed: FixedLayers
    planes: Rows

    def __getitem__(self, rows: np.ndarray) -> Tensor:
        if not self.fixed.layers:
            return self._computed(rows)
        return self._stored[rows].to(self.run.device).float().permute(0, 3, 1, 2)

    def in_batches(self) -> list[np.ndarray]:
        return np.array_split(np.arange(len(self.planes)), len(self.planes) // _BATCH + 1)

    @torch.no_grad()
    def _computed(self, rows: np.ndarray) -> Tensor:
        return self.fixed(self.planes[rows].to(self.run.device))

    @cached_property
    def _stored(self) -> Tensor:
        def compute() -> Tensor:
            batches = map(self._computed, self.in_batches())
            return torch.cat([x.permute(0, 2, 3, 1).half().cpu().contiguous() for x in batches])

        parts = (*self.planes.rows, *self.fixed.parameters())
        sums = [zlib.crc32(part.detach().cpu().numpy().tobytes()) for part in parts]
        return self.run.cached(f"features-{short_id(repr(sums))}", compute)
