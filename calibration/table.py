"""The calibration table: all that the INT8 graphs need beyond the FP32 ones, as JSON."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path

from edgefq.errors import ArgumentError

from .layers import FloatGraph
from .ranges import Range

TABLE = "calibration.json"


@dataclass(frozen=True)
class NetworkTable:
    method: str
    images: int
    ranges: dict[str, Range]
    float_layers: list[str] = field(default_factory=list)
    sensitivity: dict[str, float] = field(default_factory=dict)  # the error of each layer alone

    def check_fits(self, graph: FloatGraph) -> None:
        unknown = set(self.float_layers) - set(graph.layers)
        if wrong := sorted(unknown | (set(graph.activations()) ^ set(self.ranges))):
            raise ArgumentError(f"the table does not fit {graph.path.name}, at {wrong[0]!r}")


def write_tables(path: Path, tables: dict[str, NetworkTable]) -> None:
    path.write_text(
        json.dumps({name: asdict(each) for name, each in tables.items()}, indent=1) + "\n"
    )


def read_tables(path: Path) -> dict[str, NetworkTable]:
    try:
        entries = json.loads(path.read_text(encoding="utf-8-sig"))
        tables = {name: NetworkTable(**entry) for name, entry in entries.items()}
        for table in tables.values():
            for name, (low, high) in table.ranges.items():
                if not -math.inf < low <= 0 < high < math.inf:
                    raise ValueError(f"the range of {name} must hold 0, and end above it")
    except (ValueError, TypeError, AttributeError) as error:
        raise ArgumentError(f"{path} is not a calibration table: {error}") from error
    return tables
