import json
import subprocess
import sys

import numpy as np
import pytest

import edgefq
from edgefq.evaluation.datasets import read_dataset
from edgefq.runtime.bundle import SHIPPED
from edgefq_training.fingers import load_fingers, training_images
from edgefq_training.labels.examples import labelled_examples
from edgefq_training.run import Run


@pytest.mark.slow
def test_two_processes_train_a_bundle_that_loads(edgefq_command, prints, contact, tmp_path):
    out = tmp_path / "bundle"
    arguments = ["train", out, "--minutes", "0.1", "--prints", prints, "--device", "cpu"]
    arguments += ["--start", SHIPPED]  # which also spares it the download of ImageNet weights
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
    ]
    subprocess.run([*torchrun, "-m", "--", "edgefq", *arguments], check=True, cwd=tmp_path)
    training = json.loads((out / "manifest.json").read_text())["training"]
    assert training["processes"] == 2 and training["real_prints"] == 18
    assert min(training["steps"].values()) >= 1
    assert edgefq.Assessor(out, backend="cpu").assess(contact, kind="contact").score in range(101)

    assert "not empty" in edgefq_command(*arguments).stderr
    assert "another seed" in edgefq_command(*arguments, "--seed", 1, "--only", "finder").stderr


@pytest.mark.slow
def test_labels_are_matcher_scores_of_good_and_bad_samples(prints, tmp_path):
    run = Run(tmp_path, prints=tuple(read_dataset(prints)))
    (shard,) = labelled_examples(run, load_fingers(run, 8), SHIPPED, 96)
    assert (
        shard["planes"].shape[1:] == (2, 288, 224, 2) and 0 < shard["is_photo"].float().mean() < 1
    )
    fingers = shard["is_finger"]
    assert shard["scores"][~fingers].isnan().all() and 0.5 < fingers.float().mean() < 1
    own, clarity = shard["scores"][fingers, 1], shard["maps"][fingers, :, 0].sum((1, 2, 3))
    assert own.min() < 1 < 3 < own.max() and np.corrcoef(own, clarity)[0, 1] > 0.3
    cost = shard["faults"][fingers].nan_to_num().amax(1)
    assert np.corrcoef(own, cost)[0, 1] < -0.3


def test_only_the_train_split_is_trained_on(tmp_path):
    (tmp_path / "manifest.csv").write_text("path,finger,split\na.png,1,Train\nb.png,2,test\n")
    assert [image.path.name for image in training_images(tmp_path)] == ["a.png"]
