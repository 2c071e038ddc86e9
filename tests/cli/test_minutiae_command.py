import shutil

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

import edgefq
from edgefq.cli import app


def run(*arguments):
    return CliRunner().invoke(app, ["minutiae", *map(str, arguments)], catch_exceptions=False)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_folder_gets_the_librarys_records_and_bad_images_are_named(samples, tmp_path):
    images, out = shutil.copytree(samples, tmp_path / "images"), tmp_path / "out"
    (images / "broken.png").write_bytes(b"junk")
    done = run(images, "--out", out, "--format", "ansi-378")
    assert done.exit_code == 1 and "skipped" in done.stderr and "broken.png" in done.stderr
    extractor = edgefq.MinutiaeExtractor()
    assert contents(out) == {
        f"{path.stem}.fmr": extractor.extract(path).to_bytes("ansi-378")
        for path in samples.iterdir()
    }
    assert (out / "finger.fmr").stat().st_mode & 0o077 == 0


def test_no_other_file_is_replaced_unasked(samples, tmp_path):
    (tmp_path / "print_1.fmr").write_text("precious")
    for _ in range(2):  # the second run knows the first's record
        assert run(samples / "print_1.png", "-o", tmp_path).exit_code == 0
        assert sorted(contents(tmp_path)) == ["print_1-2.fmr", "print_1.fmr"]
    run(samples / "print_1.png", "-o", tmp_path / "print_1-2.fmr")
    with pytest.raises(edgefq.ArgumentError, match="--overwrite"):
        run(samples / "print_1.png", "-o", tmp_path / "print_1.fmr")
    assert contents(tmp_path)["print_1.fmr"] == b"precious"
    run(samples / "print_1.png", "-o", tmp_path, "--overwrite")
    assert len(set(contents(tmp_path).values())) == 1


def test_each_finger_of_an_image_gets_a_named_record(contact, tmp_path):
    cv2.imwrite(str(image := tmp_path / "two.png"), np.hstack([contact, contact[:, ::-1]]))
    run(image, "-o", tmp_path / "out", "--hand", "thumbs")
    names = {x: edgefq.Minutiae.from_bytes(y).name for x, y in contents(tmp_path / "out").items()}
    assert names == {"two.left_thumb.fmr": "LEFT_THUMB", "two.right_thumb.fmr": "RIGHT_THUMB"}
    for arguments, cause in (
        ((image, "-o", tmp_path / "one.fmr"), "2 fingers"),
        ((image, image, "-o", tmp_path / "one.fmr"), "2 images"),
        ((image, "-o", image, "--overwrite"), "is an input"),
    ):
        with pytest.raises(edgefq.ArgumentError, match=cause):
            run(*arguments)
