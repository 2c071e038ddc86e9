import numpy as np
import pytest
import torch
from torch.nn import functional as F

from edgefq import _kernels
from edgefq_training.fingers import load_fingers
from edgefq_training.run import Run
from edgefq_training.shipped.impressions import draw_pairs, mirrored, ridge_planes
from edgefq_training.synth.draw import Draw, sample
from edgefq_training.synth.processing import jpeg

CPU = torch.device("cpu")


@pytest.mark.parametrize("contrast", [0.5, 4, 90])
def test_ridge_planes_are_the_kernels(contrast):
    draw = Draw(0, 3, (60, 52), CPU)
    gray = (draw.uniform(20, 240) + contrast * draw.field(3)).clamp(0, 255).round()
    mask = draw.field(20) > -0.7
    pairs = zip(gray[:, 0].byte().numpy(), mask[:, 0].byte().numpy(), strict=True)
    expected = np.stack([_kernels.ridge_planes(*pair) for pair in pairs])
    assert np.abs(ridge_planes(gray, mask).numpy().astype(int) - expected).max() <= 1


def test_each_batch_pairs_two_impressions_of_the_finger_that_it_names(tmp_path):
    run = Run(tmp_path)
    fingers = load_fingers(run, 8)
    for batch in draw_pairs(run, fingers, 0, pairs=4, batches=2):
        assert torch.equal(*batch["identities"].chunk(2))
        masters = fingers.masters(batch["identities"].numpy(), CPU)[:, None]
        named = sample(masters, *batch["cell_places"].split(1, 1)) * batch["cell_inside"]
        shown = batch["truth"][..., 4::8, 4::8]  # as bright or as dark lines
        assert F.cosine_similarity(named.abs().flatten(1), shown.abs().flatten(1)).min() > 0.98
        assert all(torch.equal(mirrored(mirrored(batch))[name], batch[name]) for name in batch)


def test_jpeg_loses_more_as_it_coarsens_whatever_the_size():
    draw = Draw(0, 3, (37, 50), CPU)
    gray = 128 + 30 * draw.field(3)
    coarseness = torch.tensor([0.01, 2, 20]).view(3, 1, 1, 1)
    errors = (jpeg(draw, gray, coarseness, share=1) - gray).std((1, 2, 3))
    assert errors[0] < 0.05 < errors[1] < errors[2] / 3
    assert torch.equal(jpeg(draw, gray, coarseness, share=0), gray)
