"""The whole study: pre-train each method, probe it, and write the tables and plots."""

import itertools
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch

from edgefq.errors import ArgumentError
from edgefq.runtime.bundle import short_id

from ...devices import channels_last, choose_device
from ...fingers import training_images
from ...run import Run
from .data import Prints, generated_prints, held_out_prints, real_prints
from .epochs import Examples, fit_epochs
from .methods import METHODS, Choice, Enhancement, Method
from .probing import Variant, Verifier, train_verifier
from .report import Outcome, write_report
from .scoring import enhancement_figures, run_trial
from .settings import Settings
from .unet import Encoder

_RATES = (3e-4, 1e-3, 3e-3)
_FUTURE_WORK = {
    "Enhancement, unfrozen": Variant(unfrozen=True),
    "Enhancement, ArcFace": Variant(arcface=True),
    "Enhancement, unfrozen ArcFace": Variant(unfrozen=True, arcface=True),
}


@dataclass(frozen=True)
class _Study:
    run: Run
    settings: Settings
    data: tuple[Prints, Prints]  # training and validation
    tests: dict[str, Prints]


def run_study(
    out: Path, settings: Settings, prints: Path | None, tests: list[Path], seed: int, device: str
) -> Path:
    if settings.size < 128 or settings.size % 32:
        raise ArgumentError(f"the size must be a multiple of 32 from 128 up, not {settings.size}")
    run = Run(out / "work", seed, choose_device(device), training_images(prints))
    held_out = {source.resolve().name: held_out_prints(source, settings.size) for source in tests}
    sources = [generated_prints(run, settings.fingers, settings.size)]
    if run.prints:
        sources.append(real_prints(list(run.prints), settings.size, with_truth=True))
    data = Prints.join(sources).split(np.random.default_rng(run.seed_for("split")))
    study = _Study(run, settings, data, held_out)

    outcomes = {}
    for name, kind in METHODS.items():
        tried = [_attempt(study, name, kind, choice) for choice in _choices(kind, settings.grid)]
        method, outcomes[name] = max(tried, key=lambda attempt: attempt[1].validation_accuracy)
    assert isinstance(method, Enhancement)
    for name, variant in _FUTURE_WORK.items():
        verifier = train_verifier(run, name, settings, method.encoder, data, variant)
        outcomes[name] = _outcome(study, verifier, method.choice, outcomes["Enhancement"].epochs)
    return write_report(out, settings, enhancement_figures(run, method.unet, data[1]), outcomes)


def _choices(kind: type[Method], grid: bool) -> list[Choice]:
    axes = {"rate": _RATES, **kind.GRID} if grid else {}
    return [
        Choice(**dict(zip(axes, values, strict=True)))
        for values in itertools.product(*axes.values())
    ]


def _attempt(
    study: _Study, name: str, kind: type[Method], choice: Choice
) -> tuple[Method, Outcome]:
    run, settings = study.run, study.settings
    torch.manual_seed(run.seed)
    method = channels_last(kind(Encoder(settings.width), choice).to(run.device))

    def examples(prints: Prints) -> Examples:
        return Examples(
            len(prints), lambda rows, seed: method(prints.batch(rows, run.device), seed)
        )

    def pretrain() -> dict[str, object]:
        optimiser = torch.optim.Adam(method.parameters(), choice.rate, fused=True)
        training, validation = map(examples, study.data)
        epochs = fit_epochs(run, name, settings, method, optimiser, training, validation)
        return {"model": method.state_dict(), "epochs": epochs}

    key = short_id(repr((asdict(settings) | {"grid": None}, choice, run.seed, run.prints)))
    saved = run.cached(f"{name}-{key}", pretrain)
    method.load_state_dict(saved["model"])
    verifier = train_verifier(run, f"{name} probe", settings, method.encoder, study.data, Variant())
    return method, _outcome(study, verifier, choice, saved["epochs"])


def _outcome(study: _Study, verifier: Verifier, choice: Choice, epochs: float) -> Outcome:
    """The cosine threshold, like every other choice, comes from the validation subjects."""
    held = run_trial(study.run, verifier, study.data[1])
    accuracy = float(((held.cosines >= held.best_threshold) == held.mated).mean())
    trials = {name: run_trial(study.run, verifier, prints) for name, prints in study.tests.items()}
    return Outcome(choice, epochs, held.best_threshold, accuracy, trials)
