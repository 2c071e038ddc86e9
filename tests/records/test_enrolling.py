import cv2
import pytest

import edgefq


@pytest.fixture
def archive(tmp_path, build, slap, finger):
    files = {
        "ann.an2": build.ansi(build.type_4(finger(1, 2), 6), build.type_14(slap(1, 2), 15)),
        "ann.fir": build.iso_2011(finger(5), 6),
        "bo again.fir": build.iso_2011(finger(3, 2), 2),
        "2019/bo.001": build.ansi(
            build.type_4(finger(3), 2),
            build.type_4(cv2.GaussianBlur(finger(4), (0, 0), 4), 3),
            build.type_4(finger(4) | 255, 4),
        ),
        "cut\x1b.eft": build.ansi(build.type_4(finger(6), 1))[:-9],
        "palm.an2": build.ansi(build.type_14(finger(6), 21)),
    }
    for name, data in files.items():
        (path := tmp_path / "archive" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return tmp_path / "archive"


def test_a_folder_is_enrolled_and_what_is_left_out_is_named(edgefq_command, archive, tmp_path):
    done = edgefq_command("gallery", "enroll", tmp_path / "people.db", archive, "--threads", 2)
    assert done.returncode == 1
    assert done.stdout == "Ids enrolled: 2. Templates added: 3. Files left out: 4 of 6\n"
    expected = [
        ("bo.001", "RIGHT_MIDDLE"),
        ("bo.001", "RIGHT_RING: it was not found"),
        ("ann.fir", "'ann' is already enrolled, with other fingers"),
        ("bo again.fir", "already enrolled as '2019/bo'"),
        ("cut\\x1b.eft", "truncated"),
        ("palm.an2", "only palms"),
    ]
    for line, (file, cause) in zip(done.stderr.splitlines(), expected, strict=True):
        assert file in line and cause in line
    again = edgefq_command("gallery", "enroll", tmp_path / "people.db", archive)
    assert "Templates added: 0." in again.stdout and again.stderr == done.stderr
    with edgefq.Gallery(tmp_path / "people.db") as gallery:
        assert [each.name for each in gallery.templates("ann")] == ["LEFT_THUMB", "RIGHT_THUMB"]


def test_a_record_for_each_finger_is_enrolled_by_folder(edgefq_command, build, finger, tmp_path):
    for number in range(2, 6):
        (folder := tmp_path / "in" / f"person {number % 2}").mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.iso").write_bytes(build.iso_2011(finger(number), number))
    enroll = ("gallery", "enroll", tmp_path / "people.db")
    assert edgefq_command(*enroll, tmp_path / "missing").returncode == 2
    assert not (tmp_path / "people.db").exists()
    assert edgefq_command(*enroll, tmp_path / "in", "--by-folder").returncode == 0
    with edgefq.Gallery(tmp_path / "people.db") as gallery:
        assert gallery.counts() == {"person 0": 2, "person 1": 2}
