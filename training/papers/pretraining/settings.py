"""The study's settings. The paper's are a size of 512, a width of 16, 50 epochs and the grid."""

from dataclasses import dataclass

from edgefq.fingers.crop import PRINT_ZOOM
from edgefq.runtime.contract import RIDGE_PERIOD

from ...loop import Budget

STRANGERS_PER_MATE = 3
PATIENCE = 5  # epochs without a lower validation EER
_FEWEST_RIDGES = 28  # across a canvas: about as many as a plain print has


@dataclass(frozen=True)
class Canvas:
    size: int  # pixels a side
    zoom: float  # its pixels for each of a master's


@dataclass(frozen=True)
class Settings:
    size: int
    epochs: int
    minutes: float  # the most for each training
    width: int  # the first level's channels, doubled at each level
    fingers: int  # generated, with four impressions each
    grid: bool = False

    @property
    def canvas(self) -> Canvas:
        """The print fills a small canvas. A large one shows it at 500 dpi, as in the paper."""
        return Canvas(self.size, min(self.size / _FEWEST_RIDGES / RIDGE_PERIOD, PRINT_ZOOM))

    @property
    def hidden(self) -> int:
        """The size of the verifier's layers and embedding: the paper's 512 at a width of 16."""
        return 32 * self.width

    def budget(self, steps: int) -> Budget:
        return Budget(max(60 * self.minutes, 1e-3), steps)
