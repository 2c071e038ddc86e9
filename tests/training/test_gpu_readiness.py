"""Tensors on the meta device have no values, so they fail wherever a GPU would be read back, and
wherever they meet a tensor that was left on the host."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import torch

from edgefq_training.fingers import Fingers
from edgefq_training.run import Run
from edgefq_training.shipped.finder_augmentation import augmented
from edgefq_training.shipped.finder_stage import finder_losses
from edgefq_training.shipped.impressions import draw_pairs
from edgefq_training.shipped.networks import FinderNet, RidgeNet
from edgefq_training.shipped.ridge_stage import ridge_losses
from edgefq_training.synth.scenes import Shot, scenes

META = torch.device("meta")


@pytest.fixture(autouse=True)
def _without_what_the_meta_device_lacks(monkeypatch):
    monkeypatch.setattr(
        "edgefq_training.synth.draw.torch.Generator",
        lambda _: SimpleNamespace(manual_seed=lambda _: None),
    )
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())


def empty(*shape, dtype=torch.uint8):
    return torch.empty(shape, dtype=dtype, device=META)


def test_a_ridge_step_stays_on_its_device(tmp_path):
    banks = (empty(8, planes, 384, 320, dtype=torch.int8) for planes in (1, 3))
    fingers, net = Fingers(*banks, empty(8, dtype=torch.int64)), RidgeNet().to(META)
    (batch,) = draw_pairs(Run(tmp_path, device=META), fingers, 0, pairs=8)
    sum(ridge_losses(net, batch).values()).backward()
    assert all(weights.grad is not None for weights in net.parameters())  # as DDP needs


def test_a_finder_step_stays_on_its_device():
    examples = {"thumbnails": empty(8, 128, 192, 4), "regions": empty(8, 3, 64, 96)}
    examples |= {"poses": empty(8, 3, 32, 48).half(), "contact": empty(8).float()}
    net = FinderNet().to(META)
    sum(finder_losses(net, augmented(0, examples)).values()).backward()
    assert all(weights.grad is not None for weights in net.parameters())


def test_scenes_are_drawn_on_their_device():
    shot, masters = Shot((128, 192), "thumb", 120, varied=True), empty(4, 5, 384, 320).float()
    assert scenes(0, shot, masters, empty(2, 3, 512, 768)).rgb.is_meta
