"""DET, ROC and CMC plots."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..extras import require
from ..files import write_atomically
from .verification import ErrorCurve

_FMR = "False match rate"


def plot_det(curves: dict[str, ErrorCurve], path: Path) -> None:
    with _axes(path, _FMR, "False non-match rate") as axes:
        for name, curve in curves.items():
            axes.plot(curve.fmr, curve.fnmr, label=f"{name}, EER {curve.eer:.2%}")
        # Linear near zero, so that a curve with no errors still shows.
        axes.set_xscale("symlog", linthresh=1e-4)
        axes.set_yscale("symlog", linthresh=1e-3)
        axes.set(xlim=(-1e-5, 1), ylim=(-1e-4, 1))


def plot_roc(curves: dict[str, ErrorCurve], path: Path) -> None:
    with _axes(path, _FMR, "True match rate") as axes:
        for name, curve in curves.items():
            axes.plot(curve.fmr, 1 - curve.fnmr, label=f"{name}, EER {curve.eer:.2%}")


def plot_cmc(curves: dict[str, np.ndarray], path: Path) -> None:
    with _axes(path, "Rank", "Identification rate") as axes:
        for name, rates in curves.items():
            axes.plot(np.arange(1, len(rates) + 1), rates, marker=".", label=name)


@contextmanager
def _axes(path: Path, x_label: str, y_label: str) -> Iterator[Any]:
    figure = require("matplotlib.figure", extra="plots").Figure((6.4, 4.8), layout="constrained")
    axes = figure.subplots()
    yield axes
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small")
    figure.savefig(picture := io.BytesIO(), format="png", dpi=120)
    write_atomically(path, picture.getvalue())
