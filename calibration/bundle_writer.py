"""A bundle that is being written."""

import json
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import onnx

from edgefq.runtime.backends import TENSORRT_INT8, WINOGRAD_INT8
from edgefq.runtime.backends.known_answers import reference_answers
from edgefq.runtime.bundle import CONTRACT, FORMAT_VERSION, MANIFEST, Bundle, file_digest, short_id
from edgefq.runtime.contract import ENCODERS, OUTPUTS, PARTS

from .graph_files import keep_outputs, move_weights
from .half import write_float_graphs
from .integer_layers import split_graph
from .layers import FloatGraph
from .qdq import cpu_graph, tensorrt_graph
from .table import TABLE, NetworkTable, read_tables, write_tables
from .tensorrt_rules import conform_to_tensorrt


class BundleWriter:
    """Its folder is a bundle that loads after each step."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._manifest: dict[str, Any] = {"format": FORMAT_VERSION, "contract": CONTRACT}
        self._networks: dict[str, Any] = self._manifest.setdefault("networks", {})
        self._tables: dict[str, NetworkTable] = {}

    def copy_networks(self, source: Bundle, names: Iterable[str]) -> None:
        tables = read_tables(source.folder / TABLE) if (source.folder / TABLE).exists() else {}
        for name in names:
            for file in source.files(name):
                shutil.copyfile(file, self.folder / file.name)
            self._networks[name] = json.loads(json.dumps(source.manifest["networks"][name]))
            for files in self._networks[name]["graphs"].values():  # earlier releases broke rules
                path = self.folder / next(iter(files))
                files.update(_save_graph(onnx.load(path, load_external_data=False), path))
            if name in tables:
                self._tables[name] = tables[name]
            self._derive_parts(name)
        self.note_training(source.manifest.get("training", {}))

    def add_network(self, name: str, model: onnx.ModelProto) -> None:
        files = write_float_graphs(model, self.folder, name, self._borrowed(name, "fp32"))
        self._networks[name] = {
            "id": short_id(name, *map(file_digest, files["fp32"][1:])),
            "graphs": {precision: _digests(paths) for precision, paths in files.items()},
            "thresholds": {},
        }
        self._derive_parts(name)
        self._save()

    def float_graph(self, name: str) -> FloatGraph:
        return FloatGraph(Bundle(self.folder).graph(name, "fp32").path)

    def quantise(self, name: str, table: NetworkTable) -> None:
        graph, entry = self.float_graph(name), self._networks[name]
        table.check_fits(graph)
        layers = set(graph.layers) - set(table.float_layers)
        float_weights = [self.folder / file for file in list(entry["graphs"]["fp32"])[1:]]
        on_cpu = cpu_graph(graph, table.ranges, layers)
        weights = [self.folder / f"{name}.int8.weights", *self._borrowed(name, "int8")]
        move_weights(on_cpu, weights)
        for precision, model, shared in (
            ("int8", on_cpu, weights),
            (TENSORRT_INT8, tensorrt_graph(graph, table.ranges, layers), float_weights),
        ):
            entry["graphs"][precision] = self._write_graph(name, precision, model, shared)
        self._split(name)
        entry["answers"] = reference_answers(graph.path)
        self._tables[name] = table
        self._derive_parts(name)
        self._save()

    def set_thresholds(self, name: str, thresholds: dict[str, float]) -> None:
        self._networks[name]["thresholds"].update(thresholds)
        self._save()

    def set_score_calibration(self, entry: dict[str, Any]) -> None:
        self._networks["ridges"]["score_calibration"] = entry
        self._save()

    def note_training(self, facts: dict[str, Any]) -> None:
        self._manifest.setdefault("training", {}).update(facts)
        self._save()

    def _borrowed(self, name: str, precision: str) -> list[Path]:
        """The files of weights of the network whose encoder this one shares, if any."""
        graphs = self._networks[ENCODERS[name]]["graphs"] if name in ENCODERS else {}
        return [self.folder / file for file in graphs.get(precision, {})][1:]

    def _split(self, name: str) -> None:
        graphs, layers = self._networks[name]["graphs"], self.folder / f"{name}.int8.layers.json"
        graph, *weights = (self.folder / file for file in graphs["int8"])
        if split := split_graph(graph, weights):
            layers.write_text(json.dumps(split.layers, separators=(",", ":")) + "\n")
            shared = [layers, *weights]
            graphs[WINOGRAD_INT8] = self._write_graph(name, WINOGRAD_INT8, split.heads, shared)
        elif graphs.pop(WINOGRAD_INT8, None):  # an earlier calibration's
            layers.unlink()
            for each in (name, *(part for part, of in PARTS.items() if of == name)):
                (self.folder / f"{each}.{WINOGRAD_INT8}.onnx").unlink(missing_ok=True)

    def _derive_parts(self, name: str) -> None:
        whole = self._networks[name]
        for part in (part for part, of in PARTS.items() if of == name):
            graphs = {}
            for precision, files in whole["graphs"].items():
                graph, *weights = (self.folder / file for file in files)
                model = onnx.load(graph, load_external_data=False)
                keep_outputs(model, OUTPUTS[part])
                graphs[precision] = self._write_graph(part, precision, model, weights)
            answers = {k: x for k, x in whole.get("answers", {}).items() if k in OUTPUTS[part]}
            entry = {"id": whole["id"], "graphs": graphs, "thresholds": {}, "answers": answers}
            self._networks[part] = entry

    def _write_graph(
        self, name: str, precision: str, model: onnx.ModelProto, weights: list[Path]
    ) -> dict[str, str]:
        return _save_graph(model, self.folder / f"{name}.{precision}.onnx") | _digests(weights)

    def _save(self) -> None:
        (self.folder / MANIFEST).write_text(json.dumps(self._manifest, indent=1) + "\n")
        if self._tables:
            write_tables(self.folder / TABLE, self._tables)


def _save_graph(model: onnx.ModelProto, path: Path) -> dict[str, str]:
    conform_to_tensorrt(model.graph)
    path.write_bytes(model.SerializeToString())
    return _digests([path])


def _digests(paths: list[Path]) -> dict[str, str]:
    return {path.name: file_digest(path) for path in paths}
