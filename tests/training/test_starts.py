import cv2
import numpy as np
import pytest
import torch

import edgefq
from edgefq.fingers.thumbnail import thumbnail
from edgefq.images import read_frame
from edgefq.runtime import shared_runtime
from edgefq.runtime.bundle import SHIPPED
from edgefq_training.run import Run
from edgefq_training.shipped.impressions import ridge_planes
from edgefq_training.shipped.networks import FinderNet, RidgeModel, RidgeNet
from edgefq_training.shipped.starts import check_starts, load_start


def batch_for(name, photo, contact):
    if name == "finder":
        pictures = [photo, photo[::-1], photo[:, 400:1500], contact]
        return torch.from_numpy(
            np.stack(
                [
                    thumbnail(read_frame(x.copy(), color="rgb" if x.ndim == 3 else None))
                    for x in pictures
                ]
            )
        )
    grays = np.stack([cv2.resize(contact[n : -n - 1, n:], (224, 288)) for n in range(0, 80, 20)])
    gray = torch.from_numpy(grays).float()[:, None]
    return ridge_planes(gray, gray >= 0)


@pytest.mark.parametrize(("name", "design"), [("finder", FinderNet), ("ridges", RidgeNet)])
@pytest.mark.slow
def test_a_bundle_comes_back_as_a_trainable_network(tmp_path, photo, contact, name, design):
    net, inputs = design(), batch_for(name, photo, contact)
    assert load_start(Run(tmp_path, starts=(SHIPPED,)), net, inputs)
    model = RidgeModel(net) if name == "ridges" else net
    runner = shared_runtime(backend="cpu", precision="fp32").network(name).runner
    expected = runner.run(inputs.numpy()).values()
    for training in (False, True):
        for found, wanted in zip(model.train(training)(inputs), expected, strict=True):
            assert np.abs(found.detach().numpy() - wanted).max() < 0.01


def test_the_first_start_with_the_design_is_taken(tmp_path):
    run, trained, net = Run(tmp_path), RidgeNet(), RidgeNet()
    run.save("narrow", {"model": RidgeNet((32, 64, 96)).state_dict()})
    run.save("ridges", {"model": trained.state_dict()})
    blank = torch.zeros(1, 288, 224, 2, dtype=torch.uint8)
    assert not load_start(Run(tmp_path, starts=(run.path("narrow"),)), net, blank)
    assert load_start(Run(tmp_path, starts=(run.path("narrow"), tmp_path, SHIPPED)), net, blank)
    assert torch.equal(net.descriptor_head.weight, trained.descriptor_head.weight)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent.pt", "there is no bundle"),
        ("text.pt", "not a checkpoint"),
        ("list.pt", "not a checkpoint"),
        ("narrow.pt", "holds no network"),
        (".", "holds no network"),
    ],
)
def test_a_useless_start_is_refused(tmp_path, name, message):
    (tmp_path / "text.pt").write_text("weights")
    Run(tmp_path).save("list", [torch.zeros(3)])
    Run(tmp_path).save("narrow", {"model": RidgeNet((32, 64, 96)).state_dict()})
    with pytest.raises(edgefq.ArgumentError, match=message):
        check_starts((tmp_path / name,), [RidgeNet()])
