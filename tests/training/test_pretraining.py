import numpy as np
import pytest
import torch

from edgefq_training.papers.pretraining.data import Prints
from edgefq_training.papers.pretraining.methods import METHODS, Choice
from edgefq_training.papers.pretraining.probing import arcface_loss
from edgefq_training.papers.pretraining.scoring import decision_figures, ssim
from edgefq_training.papers.pretraining.unet import Encoder, UNet


def test_the_unet_has_the_papers_shape():
    unet, image = UNet(Encoder(4)).eval(), torch.rand(1, 1, 512, 512)
    assert unet.encoder(image).shape == (1, 4096) and unet(image).shape == image.shape
    spatial = [m for m in unet.encoder.modules() if getattr(m, "kernel_size", None) == (3, 3)]
    assert len(spatial) == 5 * 2 and all(m.groups == m.in_channels for m in spatial)


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.slow
def test_each_method_lowers_its_loss_by_changing_the_encoder(name):
    torch.manual_seed(0)
    method, batch = METHODS[name](Encoder(2), Choice()), torch.rand(8, 2, 128, 128)
    first_layer = method.encoder.levels[0][0].weight
    before, optimiser, losses = first_layer.clone(), torch.optim.Adam(method.parameters()), []
    for _ in range(6):
        optimiser.zero_grad()
        losses.append(method(batch, 0))
        losses[-1].backward()
        optimiser.step()
    assert min(losses[1:]) < losses[0] and not torch.equal(before, first_layer)


def test_splits_share_no_subject_and_pairs_are_one_to_three():
    rows = np.arange(120)
    prints = Prints(torch.zeros(120, 1, 1, 1), rows // 3, rows // 6, rows // 60)
    training, validation = prints.split(np.random.default_rng(0))
    assert len(training) + len(validation) == 120 and not set(training.subjects) & set(
        validation.subjects
    )
    first, second, mated = prints.pairs(np.random.default_rng(0)).T
    assert mated.mean() == 0.25 and np.array_equal(
        prints.fingers[first] == prints.fingers[second], mated
    )
    assert np.array_equal(prints.sources[first], prints.sources[second])


def test_figures():
    figures = decision_figures(np.array([1, 0, 1, 1, 0, 0, 0, 0], bool), np.arange(8) < 2)
    assert (figures["accuracy"], figures["recall"], figures["genuine F1"]) == (5 / 8, 0.5, 0.4)
    assert figures["precision"] == pytest.approx(1 / 3)
    image = np.random.default_rng(0).integers(0, 256, (64, 64), dtype=np.uint8)
    assert ssim(image, image) == pytest.approx(1) and ssim(image, image.T) < 0.2


def test_arcface_asks_for_a_margin():
    centres, midway = torch.eye(2), torch.tensor([[1.0, 1.0]])
    assert arcface_loss(midway, centres, torch.tensor([0])) > 5  # plain softmax gives 0.69
    assert arcface_loss(centres, centres, torch.arange(2)) < 1e-3


@pytest.mark.slow
def test_one_command_writes_every_table_and_plot(edgefq_command, prints, tmp_path):
    small = ("--size", 128, "--width", 2, "--fingers", 6, "--epochs", 1)
    done = edgefq_command(
        "reproduce", "pretraining", tmp_path, "--test", prints, "--prints", prints, *small
    )
    assert done.returncode == 0, done.stderr
    report = (tmp_path / "report.md").read_text()
    assert report.count("\n## ") == 6 and "nan" not in report
    assert all(
        report.count(f"| {name} |") == 5 for name in [*METHODS, "Enhancement, unfrozen ArcFace"]
    )
    assert len(list(tmp_path.glob("*.png"))) == 3
