"""From a bundle and a folder of captures to a bundle with checked INT8 graphs."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edgefq.errors import ArgumentError, BackendError, ImageError
from edgefq.runtime.bundle import Bundle
from edgefq.system.files import new_folder

from .bundle_writer import BundleWriter
from .drift import GAUGES, Gauge
from .inputs import InputRecorder
from .parity import Parity, measure_parity
from .ranges import Method, Observer
from .report import write_report
from .sensitivity import TRIAL_IMAGES, make_table
from .table import NetworkTable, read_tables

Progress = Callable[[Sequence[Path], str], Iterable[Path]]

FEWEST_IMAGES = 32  # that show ridges
REPORT = "calibration.html"
_HELD_OUT_EVERY, _MOST_HELD_OUT = 4, 200


@dataclass(frozen=True)
class Settings:
    method: Method = "mse"
    score_budget: float = GAUGES["quality"].budget
    table: Path | None = None  # to take the ranges and the float layers from


@dataclass(frozen=True)
class Calibration:
    parity: Parity
    tables: dict[str, NetworkTable]
    unreadable: list[str]


def calibrate(
    source: Bundle, paths: list[Path], out: Path, settings: Settings, progress: Progress
) -> Calibration:
    if len(paths) < FEWEST_IMAGES:
        raise ArgumentError(f"calibration needs {FEWEST_IMAGES} images or more, not {len(paths)}")
    gauges = GAUGES | {"quality": replace(GAUGES["quality"], budget=settings.score_budget)}
    gauges = {name: gauges[name] for name in source.with_heads("finder", "quality", "ridges")}
    given = read_tables(settings.table) if settings.table else {}
    with new_folder(out) as folder:
        writer = BundleWriter(folder)
        writer.copy_networks(source, gauges)
        survey = _Survey(writer, [name for name in gauges if name not in given])
        for path in progress(random.Random(0).sample(paths, len(paths)), "Observing"):
            survey.add(path)
        if survey.with_ridges < FEWEST_IMAGES:
            raise ArgumentError(
                f"only {survey.with_ridges} of the {len(paths)} images show a finger with ridges, "
                f"and calibration needs {FEWEST_IMAGES}"
            )
        if survey.saw_too_few("finder"):  # plain prints do not need it, so it stays as it is
            del gauges["finder"]
        tables = {
            name: given.get(name) or survey.table(name, settings.method, gauge)
            for name, gauge in gauges.items()
        }
        for name, table in tables.items():
            writer.quantise(name, table)
        try:
            parity = measure_parity(folder, progress(survey.held_out, "Checking"), gauges)
            faults = parity.faults()
        except BackendError as error:  # so far out that the bundle does not even load
            faults = [str(error)]
        if faults:
            raise ArgumentError(
                f"no bundle was written, because on held-out images {' and '.join(faults)}. "
                "Try more images, another --method, or a larger --budget"
            )
        write_report(folder / REPORT, parity, tables)
    return Calibration(parity, tables, survey.unreadable)


class _Survey:
    """Sees each image once, and keeps only histograms, a few inputs and the held-out paths."""

    def __init__(self, writer: BundleWriter, networks: list[str]) -> None:
        self._recorder = InputRecorder(Bundle(writer.folder))
        self._graphs = {name: writer.float_graph(name) for name in networks}
        self._observers = {name: Observer(graph) for name, graph in self._graphs.items()}
        self._trials: dict[str, list[np.ndarray]] = {name: [] for name in networks}
        self.held_out: list[Path] = []
        self.unreadable: list[str] = []
        self.with_ridges = 0

    def add(self, path: Path) -> None:
        try:
            inputs = self._recorder.inputs(path)
        except ImageError as error:
            self.unreadable.append(str(error))
            return
        self.with_ridges += inputs.shows_ridges
        due = inputs.shows_ridges and self.with_ridges % _HELD_OUT_EVERY == 0
        if due and len(self.held_out) < _MOST_HELD_OUT:
            self.held_out.append(path)
            return
        for name, observer in self._observers.items():
            if images := inputs.by_network[name]:
                observer.run(np.stack(images))
                self._trials[name] += images[: TRIAL_IMAGES - len(self._trials[name])]

    def saw_too_few(self, name: str) -> bool:
        return name in self._observers and self._observers[name].images < FEWEST_IMAGES // 2

    def table(self, name: str, method: Method, gauge: Gauge) -> NetworkTable:
        trials = np.stack(self._trials[name])
        return make_table(self._graphs[name], self._observers[name], method, gauge, trials)
