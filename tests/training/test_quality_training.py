"""The parts of the quality network's recipe that need no training."""

from types import SimpleNamespace

import pytest
import torch

from edgefq_training.labels.points import bozorth3_points
from edgefq_training.shipped.impressions import ridge_planes
from edgefq_training.shipped.quality.blend import fit_blend
from edgefq_training.shipped.quality.network import Measure, QualityModel
from edgefq_training.shipped.quality.targets import dots
from edgefq_training.synth.contact import under_pressure
from edgefq_training.synth.draw import Draw


def test_a_light_touch_gives_dots_and_a_heavy_one_does_not():
    draw = Draw(0, 8, (96, 96), torch.device("cpu"))
    ridges, inside = (draw.y + 0.2 * draw.x).sin().expand(8, -1, -1, -1), torch.ones(1)

    def mean_dots(dry):
        gray = under_pressure(draw, ridges, inside, 1, torch.ones(1), torch.full((1,), dry))
        return dots(ridge_planes(gray, torch.ones_like(gray, dtype=torch.bool))).mean()

    assert mean_dots(1.0) > 0.3 > 3 * mean_dots(0.0)


def labelled(count, weights):
    """The planes stand for their own measures. One label in twenty is a failed extraction."""
    torch.manual_seed(0)
    measures = torch.rand(count, len(Measure)) * torch.tensor([50, 50, 50, 2, 1]) + 21
    measures[:, Measure.AREA :] -= 21
    table = torch.arange(0, 2000, 0.25)
    scores = table[torch.bucketize(measures @ weights + 5, bozorth3_points(table))]
    scores[::20] = 0
    is_photo = torch.zeros(count, dtype=torch.bool)
    return {"planes": measures[:, None], "scores": scores[:, None], "is_photo": is_photo}


@pytest.fixture
def model():
    model = QualityModel()
    model.read = lambda planes: SimpleNamespace(measures=planes)
    return model


def test_the_blend_finds_a_prints_weights_despite_outliers(model):
    weights, of_photos = torch.tensor([1.2, 0, 0, -10, 15]), model.blend.weight[1].clone()
    fit_blend(model, [labelled(2000, weights)])
    torch.testing.assert_close(model.blend.weight[0].detach(), weights, rtol=0.05, atol=0)
    assert torch.equal(model.blend.weight[1], of_photos)


def test_a_few_labels_leave_the_blend_alone(model):
    fit_blend(model, [labelled(30, torch.ones(len(Measure)) / 3)])
    assert torch.equal(model.blend.weight, QualityModel().blend.weight)
