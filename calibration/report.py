"""What calibration found, as tables and plots."""

from collections.abc import Iterator
from pathlib import Path

from edgefq.evaluation.plots import as_png, new_axes
from edgefq.reports import page

from .parity import Parity
from .table import NetworkTable

COLUMNS = ("Network", "Figure", "Mean", "Worst", "Budget", "Float layers", "FP32 ms", "INT8 ms")


def rows(parity: Parity, tables: dict[str, NetworkTable]) -> Iterator[tuple[str, ...]]:
    for name, gauge in parity.gauges.items():
        drifts = parity.drifts[name]
        figures = (f"{each:.3g}" for each in (drifts.mean(), drifts.max(), gauge.budget))
        times = (f"{each:.2f}" for each in parity.milliseconds[name])
        yield name, gauge.name, *figures, str(len(tables[name].float_layers)), *times


def summary(parity: Parity) -> str:
    return (
        f"{parity.changed_verdicts} of {len(parity.scores)} held-out images change their verdict."
    )


def write_report(path: Path, parity: Parity, tables: dict[str, NetworkTable]) -> None:
    axes = new_axes("Score in FP32", "INT8 less FP32")
    axes.scatter(parity.scores[:, 0], parity.scores[:, 1] - parity.scores[:, 0], alpha=0.5)
    parts = [
        page.table(COLUMNS, rows(parity, tables)),
        page.paragraph(summary(parity)),
        page.heading("Scores, from image to result"),
        page.plot(as_png(axes), "Score drift against score"),
    ]
    for name, gauge in parity.gauges.items():
        spread, layers = new_axes(gauge.name, "Inputs"), new_axes(f"{gauge.name}, alone", "")
        spread.hist(parity.drifts[name], 30)
        sensitivity, kept = tables[name].sensitivity, tables[name].float_layers
        colours = ["tab:red" if layer in kept else "tab:blue" for layer in sensitivity]
        layers.barh(list(sensitivity), list(sensitivity.values()), color=colours)
        layers.invert_yaxis()
        parts += [
            page.heading(name),
            page.plot(as_png(spread), "Drift on the held-out images"),
            page.plot(as_png(layers), "Each layer's sensitivity; red ones stay in floating point"),
        ]
    page.write_page(path, "INT8 calibration", parts)
