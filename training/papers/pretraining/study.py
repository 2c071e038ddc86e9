"""The whole study: pre-train each method, probe it, and write the tables and plots."""

import itertools
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from edgefq.errors import ArgumentError
from edgefq.runtime.bundle import short_id

from ...devices import channels_last, choose_device
from ...run import Run
from .controls import ORIENTATION, UNTRAINED, OrientationField, calibrated
from .data import GENERATED, read_sources
from .enhancement import enhancement_figures
from .learning import Learning, encoded
from .methods import METHODS, Choice, Enhancement, Method, pretrain
from .prints import Prints
from .probing import Variant, frozen_features, train_verifier
from .report import Outcome, Results, write_report
from .scoring import Scores, Trial, scores_of
from .settings import Settings
from .shipped_encoder import CANVAS, compare_shipped
from .unet import Encoder

_RATES = (3e-4, 2e-3, 1e-2)
_CALIBRATION_PRINTS = 64
_FUTURE_WORK = {
    "Best enhancement, ArcFace": Variant(arcface=True),
    "Best enhancement, unfrozen": Variant(unfrozen=True),
    "Best enhancement, unfrozen ArcFace": Variant(unfrozen=True, arcface=True),
}


@dataclass(frozen=True)
class _Probing:
    learning: Learning
    tests: dict[str, Prints]
    validation: Trial

    def outcome(self, name: str, encoder: nn.Module, chosen: str = "") -> Outcome:
        return self.outcomes(encoder, {name: Variant()}, chosen)[name]

    def outcomes(
        self, encoder: nn.Module, variants: dict[str, Variant], chosen: str
    ) -> dict[str, Outcome]:
        """Their scores are kept in the work folder, so that a second run trains nothing."""
        learning = self.learning
        features: Callable[[], tuple[Tensor, Tensor]] = cache(
            partial(frozen_features, learning, encoder)
        )

        def scores(name: str) -> list[Scores]:
            verifier = train_verifier(learning, name, encoder, features(), variants[name])
            sets = [learning.validation, *self.tests.values()]
            return [scores_of(verifier, encoded(verifier.encoder, each), each) for each in sets]

        outcomes = {}
        for name in variants:
            held, *tested = learning.run.cached(
                _scores_name(name, self.tests), partial(scores, name)
            )
            outcomes[name] = Outcome(chosen, held, dict(zip(self.tests, tested, strict=True)))
        return outcomes

    def eer(self, outcome: Outcome) -> float:
        return self.validation.curve(outcome.validation["cosine"]).eer


def run_study(
    out: Path, settings: Settings, prints: Path | None, tests: list[Path], seed: int, device: str
) -> Path:
    if settings.size < 64 or settings.size % 32:
        raise ArgumentError(f"the size must be a multiple of 32 from 64 up, not {settings.size}")
    sources = read_sources(settings.fingers, prints, tests)
    data_run = Run(out / "work", seed, choose_device(device))
    test_sets = sources.test_sets(data_run, settings.canvas)
    training, validation = sources.learning_sets(data_run, settings.canvas)
    key = short_id(repr((settings, seed)), _digest(training), _digest(validation))
    run = replace(data_run, work=data_run.work / key)
    learning = Learning(run, settings, training, validation)
    probing = _Probing(learning, test_sets, Trial.of(validation))

    untrained = _untrained(learning)
    enhancers = {UNTRAINED: untrained}
    outcomes = {
        UNTRAINED: probing.outcome("untrained", untrained.encoder),
        ORIENTATION: probing.outcome("orientation", OrientationField()),
    }
    for name, kind in METHODS.items():
        tried = [_attempt(probing, name, kind, choice) for choice in _choices(kind, settings.grid)]
        method, outcomes[name] = min(tried, key=lambda attempt: probing.eer(attempt[1]))
        if isinstance(method, Enhancement):
            enhancers[name] = method
    best = min(list(enhancers)[1:], key=lambda name: probing.eer(outcomes[name]))
    outcomes |= probing.outcomes(enhancers[best].encoder, _FUTURE_WORK, best)

    shipped = run.cached(
        _scores_name("shipped encoder", test_sets),
        lambda: compare_shipped(run, settings, sources.test_sets(data_run, CANVAS)),
    )
    results = Results(
        probing.validation,
        {name: Trial.of(each) for name, each in test_sets.items()},
        list(sources.across),
        outcomes,
        enhancement_figures(enhancers, test_sets[GENERATED], settings.canvas),
        shipped,
    )
    return write_report(out, settings, seed, results)


def _untrained(learning: Learning) -> Enhancement:
    """The weights from which every method starts."""
    torch.manual_seed(learning.run.seed)
    method = Enhancement(Encoder(learning.settings.width), Choice())
    channels_last(method.to(learning.run.device))
    rows = np.linspace(0, len(learning.training) - 1, _CALIBRATION_PRINTS, dtype=int)
    return calibrated(method, lambda: method.enhanced(learning.training.batch(rows)[:, :1]))


def _choices(kind: type[Method], grid: bool) -> list[dict[str, float]]:
    """The rate is always searched: one that suits a method can keep another from learning."""
    axes = {"rate": _RATES, **(kind.GRID if grid else {})}
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]


def _attempt(
    probing: _Probing, name: str, kind: type[Method], choice: dict[str, float]
) -> tuple[Method, Outcome]:
    chosen = ", ".join(f"{axis} {value}" for axis, value in choice.items())
    method = pretrain(probing.learning, f"{name} ({chosen})", kind, Choice(**choice))
    return method, probing.outcome(f"{name} ({chosen})", method.encoder, chosen)


def _scores_name(name: str, tests: dict[str, Prints]) -> str:
    return f"{name} scores {short_id(*tests, *map(_digest, tests.values()))}"


def _digest(prints: Prints) -> str:
    parts = (prints.images.cpu().numpy(), prints.fingers, prints.sources)
    return repr([zlib.crc32(part.tobytes()) for part in parts])
