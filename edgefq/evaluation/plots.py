"""Plots, as the bytes of a PNG file."""

import io
from typing import Any

import numpy as np

from ..system.extras import require
from .discard import MOST_DISCARDED, Discarding
from .latency import Profile
from .verification import ErrorCurve

_FMR, _FNMR = "False match rate", "False non-match rate"


def plot_det(curves: dict[str, ErrorCurve]) -> bytes:
    axes = new_axes(_FMR, _FNMR)
    for name, curve in curves.items():
        axes.plot(curve.fmr, curve.fnmr, label=f"{name}, EER {curve.eer:.2%}")
    # Linear near zero, so that a curve with no errors still shows.
    axes.set_xscale("symlog", linthresh=1e-4)
    axes.set_yscale("symlog", linthresh=1e-3)
    axes.set(xlim=(-1e-5, 1), ylim=(-1e-4, 1))
    return as_png(axes)


def plot_roc(curves: dict[str, ErrorCurve]) -> bytes:
    axes = new_axes(_FMR, "True match rate")
    for name, curve in curves.items():
        axes.plot(curve.fmr, 1 - curve.fnmr, label=f"{name}, EER {curve.eer:.2%}")
    return as_png(axes)


def plot_cmc(curves: dict[str, np.ndarray]) -> bytes:
    axes = new_axes("Rank", "Identification rate")
    for name, rates in curves.items():
        axes.plot(np.arange(1, len(rates) + 1), rates, marker=".", label=name)
    return as_png(axes)


def plot_edc(trials: dict[str, Discarding]) -> bytes:
    axes = new_axes("Share of mated pairs discarded", _FNMR)
    for name, trial in trials.items():
        discarded, fnmr = trial.curve()
        shown = slice(np.searchsorted(discarded, MOST_DISCARDED) + 1)
        axes.stairs(fnmr[shown], [0, *discarded[shown]], baseline=None, label=name, linewidth=1.5)
    axes.set(xlim=(0, MOST_DISCARDED), ylim=(0, None))
    return as_png(axes)


def plot_latency(profiles: list[Profile]) -> bytes:
    axes = new_axes("Milliseconds: median, and up to p99", "")
    height = 0.8 / len(profiles)
    for number, each in enumerate(profiles):
        medians, tails = np.array([(stage.p50, stage.p99 - stage.p50) for stage in each.stages]).T
        places, label = (
            np.arange(len(medians)) + number * height,
            f"{each.backend} {each.precision}",
        )
        axes.barh(places, medians, height, xerr=[0 * tails, tails], label=label)
    names = [stage.name for stage in profiles[0].stages]
    axes.set_yticks(np.arange(len(names)) + 0.4 - height / 2, names)
    axes.invert_yaxis()
    return as_png(axes)


def new_axes(x_label: str, y_label: str) -> Any:
    figure = require("matplotlib.figure", extra="plots").Figure((6.4, 4.8), layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.grid(alpha=0.3)
    return axes


def as_png(axes: Any) -> bytes:
    if axes.get_legend_handles_labels()[0]:
        for text in axes.legend(fontsize="small").get_texts():
            text.set_parse_math(False)  # users name some of the curves
    axes.figure.savefig(picture := io.BytesIO(), format="png", dpi=120)
    return picture.getvalue()
