import json
import shutil

import cv2
import pytest
from typer.testing import CliRunner

import edgefq
from edgefq.cli import app


def test_from_enrolment_to_removal(edgefq_command, samples, prints, contact, tmp_path):
    def gallery(*arguments):
        return edgefq_command("gallery", *arguments, "--key-file", "key", cwd=tmp_path)

    (tmp_path / "key").write_text("\ufeff0123456789abcdef0123\r\n")
    assert gallery("list", "a.db").returncode == 2 and not (tmp_path / "a.db").exists()
    assert gallery("enroll", "a.db", "[b]Ann", samples / "print_1.png").returncode == 0
    for option, code in (([], 1), (["--allow-duplicates"], 0)):
        again = gallery("enroll", "a.db", "Bo", samples / "print_2.png", *option)
        assert again.returncode == code and "already enrolled as '[b]Ann'" in again.stderr

    cv2.imwrite(str(tmp_path / "poor.png"), cv2.GaussianBlur(contact, (0, 0), 6))
    poor = gallery("enroll", "a.db", "Cy", prints / "0001_1.png", "poor.png")
    assert poor.returncode == 1 and "poor.png" in poor.stderr

    found = gallery("identify", "a.db", samples / "finger.jpg", "--json")
    assert found.returncode == 0 and json.loads(found.stdout.splitlines()[0])["id"] == "[b]Ann"
    assert gallery("identify", "a.db", prints / "0001_1.png").returncode == 1
    (tmp_path / "probes").mkdir()
    shutil.copy(samples / "print_2.png", tmp_path / "probes")
    assert gallery("verify", "a.db", "Bo", "probes").returncode == 0

    gallery("export", "a.db", "copy.db")
    assert gallery("remove", "a.db", "[b]Ann").returncode == 0
    assert gallery("list", "a.db", "--json").stdout == '{"id": "Bo", "templates": 1}\n'
    importing = ("import", "a.db", "copy.db", "--source-key-file", "key")
    assert "erased here: 1" in gallery(*importing).stdout
    assert "imported: 1" in gallery(*importing, "--restore-erased").stdout
    swept = gallery("duplicates", "a.db")
    assert swept.returncode == 1 and "[b]Ann" in swept.stdout and "Bo" in swept.stdout


def test_from_kept_crops_to_a_new_model(edgefq_command, samples, tmp_path):
    def gallery(*arguments):
        return edgefq_command("gallery", *arguments, "--key-file", "key", cwd=tmp_path)

    (tmp_path / "key").write_text(key := "0123456789abcdef0123")
    earlier = "96331eadcfaced4d"  # the matching model of an earlier release
    with edgefq.Gallery(tmp_path / "a.db", key=key, model=earlier) as opened:
        opened.add("Bo", opened.matcher.template(samples / "print_2.png"))
    options = ("--keep-crops", "--allow-duplicates", "--finger", "left_ring", "--threshold", "10")
    assert gallery("enroll", "a.db", "Ann", samples / "print_1.png", *options).returncode == 0
    done = json.loads(gallery("migrate", "a.db", "b.db", "--json").stdout)
    assert done == {"migrated": 1, "incomplete": [], "enrol_again": ["Bo"]}
    assert "1 of 1" in gallery("migrate", "b.db", "back.db", "--model", earlier).stdout
    assert gallery("crops", "b.db", "erase").returncode == 0
    with edgefq.Gallery(tmp_path / "b.db", key=key) as opened:
        assert opened.templates("Ann")[0].name == "LEFT_RING" and not opened.keeps_crops
    verifying = ("verify", "b.db", "Ann", samples / "finger.jpg")
    assert gallery(*verifying).returncode == 0
    assert "no finger scores 100" in gallery(*verifying, "--threshold", "100").stderr


@pytest.mark.parametrize("options", [[], ["--threshold", "10"]])
def test_a_probe_of_several_images_sets_up_once(options, samples, tmp_path, monkeypatch):
    with edgefq.Gallery(tmp_path / "a.db") as opened:
        opened.add("Ann", opened.matcher.template(samples / "print_1.png"))
    made = []
    for kind in (edgefq.Assessor, edgefq.Matcher):

        def counted(self, *arguments, original=kind.__init__, **keywords):
            made.append(type(self))
            original(self, *arguments, **keywords)

        monkeypatch.setattr(kind, "__init__", counted)
    paths = map(str, (tmp_path / "a.db", samples / "finger.jpg", samples / "print_2.png"))
    assert CliRunner().invoke(app, ["gallery", "identify", *paths, *options]).exit_code == 0
    assert made.count(edgefq.Matcher) == 1 and made.count(edgefq.Assessor) == bool(options)
