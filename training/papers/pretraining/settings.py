"""The study's settings: the paper's where it gives them."""

from dataclasses import dataclass

PAPER_SIZE = 512  # pixels a side, at 500 dpi
BOTTLENECK = 4096
EMBEDDING = 512
STRANGERS_PER_MATE = 3


@dataclass(frozen=True)
class Settings:
    size: int = PAPER_SIZE  # a smaller one shows the same area at a lower resolution
    epochs: int = 50
    # The paper leaves the rest open.
    minutes: float = float("inf")  # for each pre-training, and each fine-tuning of an encoder
    width: int = 16  # the first level's channels, doubled at each level
    fingers: int = 2000  # generated, with four impressions each
    batch: int = 32
    patience: int = 5  # epochs without a better validation loss
    grid: bool = False
