import numpy as np
import pytest
import torch

import edgefq
from edgefq.evaluation.datasets import read_dataset
from edgefq.matching.minutiae_maps import distinct, find_peaks
from edgefq.runtime.bundle import SHIPPED, Bundle
from edgefq_calibration.bundle_writer import BundleWriter
from edgefq_training.fingers import load_fingers
from edgefq_training.loop import Budget
from edgefq_training.run import Run
from edgefq_training.shipped.minutiae.examples import draw_examples
from edgefq_training.shipped.minutiae.labels import generated_finger
from edgefq_training.shipped.minutiae.stage import train_minutiae
from edgefq_training.shipped.networks import RidgeNet
from edgefq_training.shipped.packing import pack_minutiae
from edgefq_training.shipped.starts import load_start
from edgefq_training.synth.masters import masters
from edgefq_training.synth.minutiae import true_minutiae


@pytest.mark.parametrize(("sign", "kind"), [(1, 0), (-1, 1)])
def test_a_line_that_ends_is_one_minutia_that_points_into_it(sign, kind):
    y, x = np.mgrid[:96, :96] - 48.0
    pattern = sign * np.cos(2 * np.pi * y / 6 + np.arctan2(y, x))  # an extra line, on the right
    ((x, y, dx, _, found_kind),) = true_minutiae(pattern.astype(np.float32))
    assert abs(complex(x - 48, y - 48)) < 1.5 and dx > 0.98 and found_kind == kind


@pytest.mark.parametrize("kind", [1, 2])
def test_the_targets_are_the_minutiae_that_the_shipped_head_sees(kind):
    finger = generated_finger(masters(3, 1, torch.device("cpu"))[0, 0], seed=0)
    batch, runtime = draw_examples(kind, kind, [finger] * 4), edgefq.MinutiaeExtractor().runtime
    planes = np.pad(batch["planes"].numpy(), [(0, 0), (0, 96), (0, 32), (0, 0)], "edge")
    agreeing = []
    for targets, maps in zip(
        batch["targets"].float(), runtime.run("minutiae", planes), strict=True
    ):
        true = find_peaks({"chance": targets[0].numpy(), "geometry": targets[1:].numpy()}, 0.5)
        seen = distinct(find_peaks(maps, 0.7))[:, None]
        is_aligned = (seen["direction"] * true["direction"].conj()).real > 0.9
        agreeing += list(((abs(seen["place"] - true["place"]) < 4) & is_aligned).any(1))
    assert len(agreeing) > 15 and np.mean(agreeing) > 0.85


@pytest.mark.slow
def test_the_stage_trains_further_and_packs_a_head_on_the_same_encoder(prints, contact, tmp_path):
    run = Run(tmp_path / "work", prints=tuple(read_dataset(prints)[:2]), starts=(SHIPPED,))
    crop = edgefq.Assessor().assess(contact).fingers[0].source
    planes, net = torch.from_numpy(crop.planes[None].copy()), RidgeNet()
    assert load_start(run, net, planes)
    run.save("ridges", {"model": net.state_dict()})
    train_minutiae(run, load_fingers(run, 4), 16, Budget(steps=3))

    (folder := tmp_path / "bundle").mkdir()
    writer = BundleWriter(folder)
    writer.copy_networks(Bundle(), ("finder", "quality", "ridges"))
    pack_minutiae(run, writer, list(planes))
    trained, shipped = edgefq.MinutiaeExtractor(folder), edgefq.MinutiaeExtractor()
    assert trained.model_id != shipped.model_id
    assert abs(len(trained.extract(contact)) - len(shipped.extract(contact))) < 8
    assert (folder / "minutiae.weights").stat().st_size < 120_000
