import csv

import cv2
import numpy as np
import pytest
import torch

from edgefq._kernels import measure_period
from edgefq.images.region import Region
from edgefq_training.synth.draw import to_bytes
from edgefq_training.synth.masters import masters


def test_masters_are_seeded_distinct_and_at_the_standard_period():
    first, again = (masters(1, 2, torch.device("cpu"), siblings=2) for _ in range(2))
    assert torch.equal(first, again)
    assert (torch.corrcoef(first.flatten(0, 1).flatten(1)) - torch.eye(4)).abs().max() < 0.3
    centres = np.mgrid[100:221:60, 130:251:60].reshape(2, -1).T
    assert measure_period(
        Region(to_bytes(128 + 127 * first[0, 0]).numpy()), centres, 3, 12
    ) == pytest.approx(6, rel=0.08)


@pytest.mark.parametrize(
    ("kind", "truths"),
    [("contact", ["clean", "mask"]), ("photo", ["clean", "mask"]), ("scene", ["mask", "tips"])],
)
@pytest.mark.slow
def test_synth_writes_images_truth_and_a_manifest(edgefq_command, tmp_path, kind, truths):
    arguments = (
        "synth",
        tmp_path,
        "--kind",
        kind,
        "--fingers",
        2,
        "--impressions",
        2,
        "--size",
        320,
        240,
    )
    assert edgefq_command(*arguments).returncode == 0
    rows = list(csv.DictReader((tmp_path / "manifest.csv").read_text().splitlines()))
    assert [row["finger"] for row in rows] == ["0001", "0001", "0002", "0002"]
    images = [cv2.imread(str(tmp_path / rows[0][column])) for column in ("path", *truths)]
    assert len({image.shape for image in images}) == 1 and images[0].std() > 1 and images[1].any()
    assert "not empty" in edgefq_command(*arguments).stderr
