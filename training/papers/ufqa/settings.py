"""The paper's settings, and those of a small study that gives an answer on one CPU core."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Schedule:
    """All that decides what one seed's models learn from the data."""

    print_epochs: int = 50
    photo_epochs: int = 30
    batch: int = 100
    rate: float = 2e-4
    narrow: bool = False  # ResNet-18's first half is frozen, and its second a quarter as wide
    pretrained: bool = True


@dataclass(frozen=True)
class Settings:
    schedule: Schedule
    seeds: int = 1
    ablations: bool = True
    most_prints: int | None = None
    bozorth3_non_mated: int = 10_000  # in each test set


PAPER = Settings(Schedule())
SMALL = Settings(
    Schedule(print_epochs=6, photo_epochs=8, batch=16, rate=1e-3, narrow=True),
    seeds=3,
    most_prints=96,
    bozorth3_non_mated=3000,
)
