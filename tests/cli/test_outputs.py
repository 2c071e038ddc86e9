"""No command replaces a file that is not its own earlier output for the same input."""

import json
import shutil

import pytest
from PIL import Image, ImageOps


@pytest.fixture
def run(edgefq_command, samples, tmp_path):
    for folder, sample in (("a", "print_1.png"), ("b", "print_2.png")):
        (tmp_path / folder).mkdir()
        shutil.copy(samples / sample, tmp_path / folder / "IMG_1.png")
    return lambda line, *more: edgefq_command(*line.split(), *more, cwd=tmp_path)


@pytest.mark.parametrize(
    ("line", "victim"),
    [
        ("assess a --report people.db", "people.db"),
        ("enhance a -o b/IMG_1.png", "b/IMG_1.png"),
        ("capture a/IMG_1.png --video party.mp4", "party.mp4"),
        ("bench --plot mine.png", "mine.png"),
        ("evaluate a --report people.db", "people.db"),
        ("evaluate a --plots .", "roc.png"),
        ("reproduce pretraining . --test a", "report.md"),
        ("reproduce pretraining . --test a", "a-roc.png"),
        ("reproduce ufqa . --prints a --photos b", "report.html"),
    ],
)
def test_another_file_is_refused_before_any_work(run, tmp_path, line, victim):
    (tmp_path / victim).write_text("precious")
    done = run(line)
    assert done.returncode == 2 and "--overwrite" in done.stderr and not done.stdout
    assert (tmp_path / victim).read_text() == "precious"


def test_a_report_is_brought_up_to_date_but_not_replaced_by_anothers(run, tmp_path):
    assert run("assess a --report r.html").returncode == 0
    shutil.copy(tmp_path / "b/IMG_1.png", tmp_path / "a/IMG_2.png")
    assert run("assess ./a/ --report r.html").returncode == 0
    assert run("assess b --report r.html").returncode == 2
    assert "2 of 2" in (tmp_path / "r.html").read_text()
    assert run("assess b --report r.html --overwrite").returncode == 0
    assert "1 of 1" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize("command", ["enhance --out o", "assess --overlay o"])
def test_images_of_one_name_each_keep_their_output(run, tmp_path, command):
    run(command, "a")
    (first,) = (tmp_path / "o").iterdir()
    content = first.read_bytes()
    shutil.copy(tmp_path / "b/IMG_1.png", tmp_path / "a/IMG_1.png")  # as on a camera's next card
    assert "IMG_1-2" in run(command, "a").stderr
    assert run(command, "b").returncode == 0
    assert len(list((tmp_path / "o").iterdir())) == 2 and first.read_bytes() == content


def test_files_that_are_not_read_are_named(run, contact, tmp_path):
    for name in ("p.gif", "p.avif"):
        Image.fromarray(contact).save(tmp_path / "a" / name)
    (tmp_path / "a/p.NEF").touch()
    (tmp_path / "a/link").symlink_to(tmp_path / "b")
    done = run("assess a --json")
    assert [json.loads(row)["acceptable"] for row in done.stdout.splitlines()] == [True] * 3
    assert done.returncode == 0 and "p.NEF" in done.stderr and "link" in done.stderr


def test_a_mirrored_photo_matches_when_it_is_said_to_be(run, photo, tmp_path):
    ImageOps.mirror(Image.fromarray(photo)).save(tmp_path / "selfie.jpg", quality=95)
    assert run("verify selfie.jpg a/IMG_1.png").returncode == 1
    assert run("verify selfie.jpg a/IMG_1.png --mirrored first").returncode == 0
    run("enhance selfie.jpg --mirrored -o ridges.png")
    assert run("verify ridges.png a/IMG_1.png").returncode == 0


def test_hand_and_mirrored_name_the_fingers(run, scene, tmp_path):
    Image.fromarray(scene("apart", 70)[0]).save(tmp_path / "hand.png")
    result = json.loads(run("assess hand.png --json --hand right --mirrored").stdout)
    assert [finger["name"] for finger in result["fingers"]][::3] == ["RIGHT_INDEX", "RIGHT_LITTLE"]
