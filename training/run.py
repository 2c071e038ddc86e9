"""The settings that every stage of a training run shares."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
import torch.distributed as dist
from rich.console import Console

from edgefq.errors import ArgumentError
from edgefq.evaluation.datasets import LabelledImage

Model = TypeVar("Model", bound=torch.nn.Module)


@dataclass(frozen=True)
class Run:
    work: Path  # checkpoints and generated data; a stage that finds its own here resumes
    seed: int = 0
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    prints: tuple[LabelledImage, ...] = ()
    rank: int = 0
    processes: int = 1
    starts: tuple[Path, ...] = ()  # bundles and checkpoints with weights to start from
    backdrops: tuple[Path, ...] = ()  # photos without people

    @property
    def console(self) -> Console:
        return Console(stderr=True, quiet=self.rank != 0)

    def seed_for(self, purpose: str, index: int = 0) -> int:
        """An independent seed for each purpose, step and process."""
        entropy = [self.seed, int.from_bytes(purpose.encode(), "big"), index, self.rank]
        return int(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0] >> 2)

    def save(self, name: str, content: object) -> None:
        """Whole or not at all, so that a run may be stopped at any moment."""
        self.work.mkdir(mode=0o700, parents=True, exist_ok=True)
        partial = self.work / f"{name}.{os.getpid()}.partial"
        torch.save(content, partial)
        partial.replace(self.path(name))

    def load(self, name: str) -> Any:
        return torch.load(self.path(name), map_location="cpu", weights_only=True, mmap=True)

    def trained(self, name: str, model: Model) -> Model:
        """The model, with the weights in the checkpoint of this name."""
        if not self.path(name).exists():
            raise ArgumentError(f"{self.work} has no {name} checkpoint: run that stage first")
        model.load_state_dict(self.load(name)["model"])
        return model.eval()

    def path(self, name: str) -> Path:
        return self.work / f"{name}.pt"

    def cached(self, name: str, make: Callable[[], object]) -> Any:
        """Data that the first process makes once, and all processes read."""
        if self.rank == 0 and not self.path(name).exists():
            self.save(name, make())
        self.wait_for_all()
        return self.load(name)

    def wait_for_all(self) -> None:
        if self.processes > 1:
            dist.barrier()
