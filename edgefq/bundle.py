"""A bundle: a folder of ONNX graphs, and a manifest that says what they are."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import contract
from .errors import ModelError

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
SHIPPED = Path(__file__).parent / "models"
CONTRACT = {
    "thumbnail_shape": list(contract.THUMBNAIL_SHAPE),
    "crop_shape": list(contract.CROP_SHAPE),
    "ridge_period": contract.RIDGE_PERIOD,
    "cell": contract.CELL,
}


@dataclass(frozen=True)
class Graph:
    """One network at one precision, with its files checked."""

    path: Path
    digest: str


@dataclass(frozen=True)
class Network:
    id: str  # the same at every precision
    graphs: dict[str, dict[str, str]]  # by precision, the SHA-256 of each file, the graph first
    thresholds: dict[str, float]


class Bundle:
    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        self.folder = SHIPPED if folder is None else Path(folder)
        path = self.folder / MANIFEST
        try:
            self.manifest: dict[str, Any] = json.loads(path.read_bytes())
            if self.manifest["format"] != FORMAT_VERSION:
                raise ModelError(
                    f"{path} has format {self.manifest['format']}, and this version of edgefq "
                    f"reads format {FORMAT_VERSION}"
                )
            if self.manifest["contract"] != CONTRACT:
                raise ModelError(f"{path} was trained for other inputs than edgefq prepares")
            self._networks = {
                name: Network(
                    str(entry["id"]),
                    {precision: dict(files) for precision, files in entry["graphs"].items()},
                    {key: float(value) for key, value in entry["thresholds"].items()},
                )
                for name, entry in self.manifest["networks"].items()
            }
        except OSError as error:
            raise ModelError(f"{self.folder} is not a bundle: {path}: {error.strerror}") from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ModelError(f"{path} is damaged: {error!r}") from error

    def network(self, name: str) -> Network:
        if name not in self._networks:
            raise ModelError(f"{self.folder} has no {name} network")
        return self._networks[name]

    def threshold(self, network: str, name: str) -> float:
        if name not in self.network(network).thresholds:
            raise ModelError(f"{self.folder / MANIFEST} lacks the threshold {name!r} of {network}")
        return self.network(network).thresholds[name]

    def graph(self, name: str, precision: str) -> Graph:
        files = self.network(name).graphs.get(precision)
        if not files:
            raise ModelError(f"{self.folder} has no {precision} graph of its {name} network")
        for file, expected in files.items():
            path = self.folder / file
            if Path(file).name != file or not path.is_file():
                raise ModelError(f"{self.folder} lacks {file}")
            if file_digest(path) != expected:
                raise ModelError(f"{path} is damaged: it does not have the hash in the manifest")
        return Graph(self.folder / next(iter(files)), short_id(*files.values()))


def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def short_id(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]
