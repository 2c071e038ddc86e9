import itertools

import pytest
import torch
from torch import nn

import edgefq
from edgefq_training.devices import channels_last
from edgefq_training.loop import Budget, Validation, fit, polynomial_decay
from edgefq_training.optimisers import adam, muon
from edgefq_training.run import Run
from edgefq_training.shipped.networks import conv


def toy():
    torch.manual_seed(0)
    return nn.Sequential(conv(2, 8), conv(8, 8), nn.Conv2d(8, 2, 1))


def train(folder, budget, model=None, fails_at=None, scale=1, pretrained=(), validation=None):
    """The step numbers that were asked for, and their losses."""
    model, numbers, errors = model or toy(), [], []

    def batches(number):
        if number == fails_at:
            raise KeyboardInterrupt
        numbers.append(number)
        return {"images": torch.randn(8, 2, 6, 6, generator=torch.manual_seed(number))}

    def losses(batch):
        error = (model(batch["images"]) - batch["images"]).square().mean() * scale
        errors.append(error.item())
        return {"error": error}

    optimisers = muon(0.03, pretrained)
    fit(Run(folder), "toy", model, batches, losses, budget, optimisers, validation=validation)
    return numbers, errors


def ten_seconds_a_step():
    return itertools.count(0, 10).__next__


def test_it_learns_within_its_steps_and_does_nothing_when_run_again(tmp_path):
    numbers, errors = train(tmp_path, Budget(steps=40))
    assert numbers == list(range(40)) and errors[-1] < errors[0] / 3
    assert train(tmp_path, Budget(steps=40)) == ([], [])


def test_muon_takes_the_same_step_without_multiplying_in_bfloat16(monkeypatch):
    def step(native):
        monkeypatch.setattr("edgefq_training.optimisers.has_bfloat16", lambda _: native)
        model = channels_last(toy())
        before = model[1][0].weight.detach().clone()
        model(torch.randn(8, 2, 6, 6)).square().mean().backward()
        with torch.profiler.profile(record_shapes=True) as profile:
            muon(0.03)(model)[0].step()
        products = (event for event in profile.events() if event.name.endswith("mm"))
        types = {kind for event in products for kind in event.input_dtypes}
        return model[1][0].weight.detach() - before, "c10::BFloat16" in types

    (coarse, native_uses_it), (fine, emulated_uses_it) = step(True), step(False)
    assert native_uses_it and not emulated_uses_it
    assert (coarse - fine).norm() < 0.1 * fine.norm()


def test_an_interrupted_run_ends_as_an_unbroken_one_does(tmp_path):
    whole = train(tmp_path / "whole", Budget(200, clock=ten_seconds_a_step()))[1]
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, Budget(200, clock=ten_seconds_a_step()), fails_at=14)
    numbers, errors = train(tmp_path, Budget(200, clock=ten_seconds_a_step()))
    assert numbers == list(range(12, 20)) and errors == pytest.approx(whole[12:])


def test_a_polynomial_decay_sets_each_steps_rate(tmp_path):
    model, rates = toy(), []
    (optimiser,) = adam(0.1, weight_decay=5e-4)(model)

    def losses(batch):
        rates.append(optimiser.param_groups[0]["lr"])
        return {"error": model(torch.ones(2, 2, 6, 6)).mean()}

    budget, decay = Budget(steps=4), polynomial_decay(2)
    fit(
        Run(tmp_path),
        "toy",
        model,
        lambda _: {},
        losses,
        budget,
        lambda _: [optimiser],
        schedule=decay,
    )
    assert rates == pytest.approx([0.1 * (left / 4) ** 2 for left in (4, 3, 2, 1)])
    assert optimiser.param_groups[0]["weight_decay"] == 5e-4


def test_pretrained_weights_move_less(tmp_path):
    moved = []
    for slowly in (False, True):
        model = toy()
        slow = model[0].parameters() if slowly else ()
        train(tmp_path / str(slowly), Budget(steps=10), model, pretrained=slow)
        moved.append((model[0][1].bias - toy()[0][1].bias).norm())
    assert 0 < moved[1] < moved[0] / 3


def test_a_diverged_run_keeps_its_last_checkpoint(tmp_path):
    train(tmp_path, Budget(steps=2))
    with pytest.raises(edgefq.Error, match="diverged"):
        train(tmp_path, Budget(steps=4), scale=float("nan"))
    assert Run(tmp_path).load("toy")["steps"] == 2


def test_validation_stops_training_and_keeps_the_best_weights_across_a_restart(tmp_path):
    model, errors, biases = toy(), iter([0.4, 0.2, 0.3, 0.2]), []

    def error():
        assert not model.training
        biases.append(model[2].bias.clone())
        return next(errors)

    validation = Validation(error, every=3, patience=2)
    assert len(train(tmp_path, Budget(steps=40), model, validation=validation)[0]) == 12
    assert torch.equal(model[2].bias, biases[1]) and not torch.equal(biases[1], biases[3])
    assert train(tmp_path, Budget(steps=40), again := toy(), validation=validation) == ([], [])
    assert torch.equal(again[2].bias, biases[1])
