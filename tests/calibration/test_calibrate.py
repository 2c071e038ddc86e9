import json
import shutil

import cv2
import numpy as np
import pytest

import edgefq


@pytest.fixture(scope="module")
def captures(tmp_path_factory, prints, samples):
    folder = tmp_path_factory.mktemp("captures")
    for path in [*prints.glob("*.png"), *samples.iterdir()]:
        shutil.copy(path, folder)
        cv2.imwrite(str(folder / f"mirrored_{path.name}"), cv2.imread(str(path))[:, ::-1])
    (folder / "broken.png").write_bytes(b"junk")
    return folder


@pytest.mark.slow
def test_a_calibrated_bundle_keeps_its_scores_and_templates(
    edgefq_command, captures, tmp_path, assessor, matcher, contact
):
    done = edgefq_command(
        "calibrate", captures, "--out", tmp_path / "a", "--method", "entropy", "--budget", 1.5
    )
    assert done.returncode == 0 and "broken.png" in done.stderr, done.stderr
    assert (tmp_path / "a/calibration.html").read_text().count("data:image/png") == 7
    # Nearly all of these are plain prints, which say nothing of the finder's ranges.
    assert (tmp_path / "a/finder.int8.onnx").read_bytes() == (
        assessor.runtime.bundle.folder / "finder.int8.onnx"
    ).read_bytes()
    calibrated = edgefq.Assessor(tmp_path / "a", backend="cpu")
    assert calibrated.precision == "int8"
    assert abs(calibrated.assess(contact).score - assessor.assess(contact).score) <= 3
    template = edgefq.Matcher(tmp_path / "a").template(contact)
    assert matcher.compare(template, matcher.template(contact)).score > 60

    table = json.loads((tmp_path / "a/calibration.json").read_text())
    table["quality"]["ranges"] = {
        k: [a / 9, b / 9] for k, (a, b) in table["quality"]["ranges"].items()
    }
    (tmp_path / "table.json").write_text(json.dumps(table))
    refused = edgefq_command(
        "calibrate", captures, "--out", tmp_path / "b", "--table", tmp_path / "table.json"
    )
    assert refused.returncode == 2 and "no bundle was written" in refused.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "table.json"]


def test_too_few_or_fingerless_images_are_refused(edgefq_command, samples, tmp_path):
    assert (
        "needs 32 images" in edgefq_command("calibrate", samples, "--out", tmp_path / "out").stderr
    )
    for number in range(40):
        cv2.imwrite(str(tmp_path / f"{number}.png"), np.full((200, 200), 5 * number, np.uint8))
    assert (
        "only 0 of the 40"
        in edgefq_command("calibrate", tmp_path, "--out", tmp_path / "out").stderr
    )
    assert not (tmp_path / "out").exists()
