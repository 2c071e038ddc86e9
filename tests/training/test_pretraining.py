import math
import shutil

import numpy as np
import pytest
import torch
from torch import nn

import edgefq
from edgefq_training.papers.intervals import interval
from edgefq_training.papers.pretraining.controls import (
    ORIENTATION,
    UNTRAINED,
    OrientationField,
    calibrated,
)
from edgefq_training.papers.pretraining.data import read_sources
from edgefq_training.papers.pretraining.enhancement import ssim
from edgefq_training.papers.pretraining.learning import Learning, encoded
from edgefq_training.papers.pretraining.methods import (
    METHODS,
    Choice,
    Enhancement,
    Steered,
    pretrain,
)
from edgefq_training.papers.pretraining.prints import Prints
from edgefq_training.papers.pretraining.probing import (
    Variant,
    arcface_loss,
    frozen_features,
    train_verifier,
)
from edgefq_training.papers.pretraining.scoring import Trial, scores_of
from edgefq_training.papers.pretraining.settings import Settings
from edgefq_training.papers.pretraining.shipped_encoder import best_correlations
from edgefq_training.papers.pretraining.unet import Encoder
from edgefq_training.papers.tables import verdict
from edgefq_training.run import Run
from edgefq_training.synth.draw import Draw, to_bytes


def labelled(count, each=3, sources=1):
    rows = np.arange(count)
    labels = (rows // each, rows // (2 * each), rows * sources // count)
    return Prints(torch.zeros(count, 1, 1, 1), *labels)


def gratings(seed, fingers):
    """Noisy stripes whose direction in each quarter is the finger's, and whose phase is chance."""
    turns = torch.rand(fingers, 1, 2, 2, generator=torch.manual_seed(seed)) * math.pi
    turns = nn.functional.interpolate(turns.repeat_interleave(2, 0), 32)
    draw = Draw(seed, 2 * fingers, (32, 32), torch.device("cpu"))
    waves = torch.sin(1.6 * (draw.x * turns.cos() + draw.y * turns.sin()) + draw.angle())
    noisy = 128 + 30 * waves + draw.noise() * draw.uniform(10, 40) + 15 * draw.field(8)
    names = np.arange(2 * fingers) // 2
    return Prints(to_bytes(torch.cat([noisy, 128 + 127 * waves], 1)), names, names, 0 * names)


def test_the_papers_settings_give_its_shapes():
    settings, image = Settings(512, 50, math.inf, 16, 2000), torch.rand(1, 1, 64, 64)
    method = Enhancement(Encoder(settings.width), Choice()).eval()
    assert method.encoder(image).shape == (1, 4096) and method.enhanced(image).shape == image.shape
    assert settings.hidden == 512 and 6 * settings.canvas.zoom == pytest.approx(500 / 57)
    spatial = [m for m in method.encoder.modules() if getattr(m, "kernel_size", None) == (3, 3)]
    assert len(spatial) == 5 * 2 and all(m.groups == m.in_channels for m in spatial)


@pytest.mark.slow
def test_enhancement_teaches_the_bottleneck_more_than_the_untrained_control_knows(tmp_path):
    settings, test = Settings(32, 4, math.inf, 4, 0), gratings(2, 100)
    learning = Learning(Run(tmp_path), settings, gratings(0, 256), gratings(1, 50))

    def eer(name, encoder):
        features = frozen_features(learning, encoder)
        verifier = train_verifier(learning, name, encoder, features, Variant())
        return Trial.of(test).eer(scores_of(verifier, encoded(encoder, test), test)["cosine"])[0]

    torch.manual_seed(0)
    untrained = Encoder(settings.width)
    calibrated(untrained, lambda: untrained(learning.training.images[:, :1] / 255))
    taught = pretrain(learning, "steered", Steered, Choice()).encoder
    eers = eer("taught", taught), eer("untrained", untrained), eer("field", OrientationField(4))
    assert eers[0] < eers[1] - 0.1 and eers[2] < 0.15


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.slow
def test_each_method_lowers_its_loss_by_changing_the_encoder(name):
    torch.manual_seed(0)
    method = METHODS[name](Encoder(2), Choice())
    views, first_layer = method.views(gratings(0, 4).images / 255, 0), next(method.parameters())
    before, optimiser, losses = first_layer.clone(), torch.optim.Adam(method.parameters()), []
    for _ in range(6):
        optimiser.zero_grad()
        losses.append(method(**views))
        losses[-1].backward()
        optimiser.step()
    assert min(losses[1:]) < losses[0] and not torch.equal(before, first_layer)


def test_splits_share_no_subject_and_pairs_are_one_to_three():
    prints = labelled(120, sources=2)
    training, validation = prints.split(np.random.default_rng(0), 0.1)
    assert len(training) + len(validation) == 120
    assert not set(training.subjects) & set(validation.subjects)
    first, second, mated = prints.pairs.T
    assert mated.mean() == 0.25
    assert np.array_equal(prints.fingers[first] == prints.fingers[second], mated)
    assert np.array_equal(prints.sources[first], prints.sources[second])


def test_training_pairs_are_drawn_afresh_and_within_a_source():
    prints, rng = labelled(120, sources=2), np.random.default_rng(0)
    rows, places = prints.fresh_pairs(rng, 32)
    first, second = rows[places]
    assert (prints.fingers[first] == prints.fingers[second]).mean() == 0.25
    assert np.array_equal(prints.sources[first], prints.sources[second]) and all(first != second)
    assert not np.array_equal(rows, prints.fresh_pairs(rng, 32)[0])


@pytest.mark.parametrize("levels", [1, 4, 1000])
def test_the_eer_is_the_sdks_and_lies_in_its_interval(levels):
    trial = Trial.of(labelled(240))
    noise = torch.rand(len(trial.mated), generator=torch.manual_seed(levels))
    scores = (levels * (noise + 0.4 * torch.from_numpy(trial.mated)) / 1.4).floor()
    eer = trial.eer(scores)
    assert eer[0] == pytest.approx(trial.curve(scores).eer, abs=1e-5)
    assert interval(eer)[0] <= eer[0] <= interval(eer)[1]


def test_figures():
    trial = Trial.of(labelled(8, each=2))  # each mated pair is followed by three strangers
    accepted = np.isin(np.arange(16), [0, 4, 1])
    figures = {name: estimate[0] for name, estimate in trial.decisions(accepted).items()}
    expected = {"accuracy": 13 / 16, "recall": 1 / 2, "precision": 2 / 3, "F1": 4 / 7}
    assert {name: figures[name] for name in expected} == pytest.approx(expected)
    assert trial.cmc(torch.eye(4))[0, 0] == 1 and trial.cmc(-torch.eye(4))[2, 0] == 0
    image = np.random.default_rng(0).integers(0, 256, (64, 64), dtype=np.uint8)
    assert ssim(image, image) == pytest.approx(1) and ssim(image, image.T) < 0.2


def test_a_difference_is_called_only_when_its_paired_interval_excludes_zero():
    shared, own = np.random.default_rng(0).normal(size=(2, 1001))
    eers = {"control": shared, "a": shared - 0.1, "b": shared + 0.1, "c": shared - 0.1 + own}
    said = verdict({name: {"EER": eer} for name, eer in eers.items()}, "EER", "control", True)
    assert 'are "a", and those that are worse are "b".' in said and '"c"' not in said


def test_descriptor_maps_are_compared_at_their_best_shift():
    skin = torch.randn(8, 24, 24, generator=torch.manual_seed(0))
    maps = torch.stack([skin[:, :20, 3:23], skin[:, 2:22, :20], skin[:, :20, :20].flip(0)])
    mate, stranger = best_correlations(maps, np.array([[0, 1], [0, 2]]))
    assert mate > 0.7 and stranger < 0.2


def test_arcface_asks_for_a_margin_in_full_precision():
    centres, midway = torch.eye(2), torch.tensor([[1.0, 1.0]])
    loss = arcface_loss(midway, centres, torch.tensor([0]))
    assert loss > 5  # plain softmax gives 0.69
    assert arcface_loss(centres, centres, torch.arange(2)) < 1e-3
    with torch.autocast("cpu", torch.bfloat16):
        assert arcface_loss(midway, centres, torch.tensor([0])) == loss


def test_a_test_set_without_mates_is_refused_before_any_training(tmp_path):
    (tmp_path / "manifest.csv").write_text("path,finger\na.png,1\nb.png,2\n")
    with pytest.raises(edgefq.Error, match="two images of one finger"):
        read_sources(8, None, [tmp_path])


def test_a_folder_of_sets_is_read_set_by_set_and_quietly(prints, tmp_path, caplog):
    for sensor in ("optical", "older/thermal"):
        shutil.copytree(prints, tmp_path / sensor)
    (sensors,) = read_sources(8, None, [tmp_path]).across.values()
    assert [len(each) for each in sensors] == [18, 18] and not caplog.records


@pytest.mark.slow
def test_one_command_writes_every_table_and_plot(edgefq_command, prints, tmp_path):
    small = ("--size", 64, "--width", 2, "--fingers", 8, "--epochs", 1)
    done = edgefq_command(
        "reproduce", "pretraining", tmp_path, "--test", prints, "--prints", prints, *small
    )
    assert done.returncode == 0, done.stderr
    report = (tmp_path / "report.md").read_text()
    sections = report.split("\n## ")[1:]
    assert len(sections) == 5 + 2 * 4 and "nan" not in report
    assert all(UNTRAINED in each and each.count("(control) |") >= 2 for each in sections)
    assert all(f"| {name} |" in sections[0] for name in [*METHODS, ORIENTATION])
    assert len(list(tmp_path.glob("*.png"))) == 2 * 3
