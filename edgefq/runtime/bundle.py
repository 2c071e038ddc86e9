"""A bundle: a folder of ONNX graphs, and a manifest that says what they are."""

import hashlib
import json
import math
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import ModelError
from . import contract
from .migrations import from_format_1

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
SHIPPED = Path(__file__).parents[1] / "models"
MATCHING_NETWORKS = ("ridges", "descriptors")
CONTRACT = {
    "thumbnail_shape": list(contract.THUMBNAIL_SHAPE),
    "crop_shape": list(contract.CROP_SHAPE),
    "ridge_period": contract.RIDGE_PERIOD,
    "cell": contract.CELL,
}


@dataclass(frozen=True)
class Graph:
    """One network at one precision, with its files checked."""

    files: tuple[Path, ...]  # the ONNX graph first
    digest: str

    @property
    def path(self) -> Path:
        return self.files[0]


@dataclass(frozen=True)
class Network:
    folder: Path
    id: str  # the same at every precision
    graphs: dict[str, dict[str, str]]  # by precision, the SHA-256 of each file, the graph first
    thresholds: dict[str, float]
    answers: dict[str, list[float]]  # to the fixed input of the check at load; may be empty
    score_calibration: dict[str, Any]  # of a matching model


class Bundle:
    def __init__(
        self, folder: str | os.PathLike[str] | None = None, matching: "Bundle | None" = None
    ) -> None:
        self.folder = SHIPPED if folder is None else Path(folder).absolute()
        path = self.folder / MANIFEST
        try:
            self.digest = file_digest(path)
            self.manifest: dict[str, Any] = json.loads(path.read_bytes())
            if self.manifest["format"] == 1:
                self.manifest = from_format_1(self.manifest)
            if self.manifest["format"] != FORMAT_VERSION:
                raise ModelError(
                    f"{path} has format {self.manifest['format']}, and this version of edgefq "
                    f"reads formats up to {FORMAT_VERSION}"
                )
            if self.manifest["contract"] != CONTRACT:
                raise ModelError(f"{path} was trained for other inputs than edgefq prepares")
            entries = self.manifest["networks"]
            for part, whole in contract.PARTS.items():
                if whole in entries:
                    entries.setdefault(part, entries[whole])
            self._networks = {
                name: Network(
                    self.folder,
                    _checked_id(entry["id"]),
                    {key: {k: str(v) for k, v in x.items()} for key, x in entry["graphs"].items()},
                    {key: _finite(value) for key, value in entry["thresholds"].items()},
                    {
                        key: list(map(_finite, x))
                        for key, x in entry.get("answers", {}).items()
                        if x
                    },
                    dict(entry.get("score_calibration", {})),
                )
                for name, entry in entries.items()
            }
        except OSError as error:
            raise ModelError(f"{self.folder} is not a bundle: {path}: {error.strerror}") from error
        except (
            ValueError,
            KeyError,
            TypeError,
            AttributeError,
            ArithmeticError,
            RecursionError,
        ) as error:
            raise ModelError(f"{path} is damaged: {error!r}") from error
        if matching:
            self._take_matching_model(matching)

    def with_matching_model(self, other: "Bundle") -> "Bundle":
        """This bundle's other networks, with those that make the other's templates."""
        return Bundle(self.folder, other)

    def _take_matching_model(self, other: "Bundle") -> None:
        for name in MATCHING_NETWORKS:
            self._networks[name] = other.network(name)
            self.manifest["networks"][name] = other.manifest["networks"][name]
        self.digest = short_id(self.digest, other.digest, str(other.folder))

    def has(self, name: str) -> bool:
        return name in self._networks

    def network(self, name: str) -> Network:
        if name not in self._networks:
            raise ModelError(f"{self.folder} has no {name} network")
        return self._networks[name]

    def with_heads(self, *names: str) -> list[str]:
        """These networks, then any of the bundle's that share their encoders."""
        heads = (head for head, encoder in contract.ENCODERS.items() if encoder in names)
        return [*names, *(head for head in heads if head in self._networks)]

    def threshold(self, network: str, name: str) -> float:
        if name not in self.network(network).thresholds:
            raise ModelError(f"{self.folder / MANIFEST} lacks the threshold {name!r} of {network}")
        return self.network(network).thresholds[name]

    def files(self, name: str) -> list[Path]:
        """Of every graph of a network, checked."""
        folder, graphs = self.network(name).folder, self.network(name).graphs
        for precision in graphs:
            self.graph(name, precision)
        return sorted({folder / file for files in graphs.values() for file in files})

    def graph(self, name: str, precision: str) -> Graph:
        folder, files = self.network(name).folder, self.network(name).graphs.get(precision)
        if not files:
            raise ModelError(f"{folder} has no {precision} graph of its {name} network")
        for file, expected in files.items():
            path = folder / file
            if Path(file).name != file or not path.is_file():
                raise ModelError(f"{folder} lacks {file}")
            if file_digest(path) != expected:
                raise ModelError(f"{path} is damaged: it does not have the hash in the manifest")
        return Graph(tuple(folder / file for file in files), short_id(*files.values()))


def is_model_id(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{16}", text))


def _checked_id(text: str) -> str:
    if not is_model_id(text):
        raise ValueError(f"{text!r} is not a model id")
    return text


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise ValueError(f"{value} is not a number")
    return float(value)


def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def short_id(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]
