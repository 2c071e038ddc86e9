"""What is promised of a gallery's file."""

import json
import os
import resource
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

import edgefq
from edgefq import Gallery, GalleryError
from edgefq.runtime.bundle import MANIFEST, SHIPPED


@pytest.fixture
def path(tmp_path, finger):
    (tmp_path / "store").mkdir()
    with Gallery(tmp_path / "store/people.db") as gallery:
        gallery.add_many((str(n), finger(n)) for n in range(3))
    return tmp_path / "store/people.db"


def traces(template, folder):
    """How many pieces of the template are in the folder's files."""
    stored, data = b"".join(path.read_bytes() for path in folder.iterdir()), template.to_bytes()
    return sum(data[start : start + 24] in stored for start in range(20, len(data) - 24, 400))


def test_removal_leaves_no_bytes_behind_while_others_have_it_open(path, finger):
    order = np.random.default_rng(0).permutation(np.arange(3, 120)).tolist()
    with Gallery(path) as gallery, Gallery(path) as other:
        for number in order:
            gallery.add(str(number), finger(number))
        assert other.search(finger(7))[0].is_match and traces(finger(7), path.parent) > 10
        assert {each.stat().st_mode & 0o777 for each in path.parent.iterdir()} == {0o600}
        for number in range(3, 40):
            gallery.remove(str(number))
        assert not any(traces(finger(number), path.parent) for number in range(3, 40, 3))
        size = path.stat().st_size
        gallery.add_many((str(n), finger(n)) for n in range(200, 230))
    assert path.stat().st_size < size + 20_000 and list(path.parent.iterdir()) == [path]


def test_an_encrypted_file_shows_no_template_and_binds_each_to_its_id(tmp_path, finger):
    with Gallery(tmp_path / "people.db", key=b"k" * 32) as gallery:
        gallery.add("a", finger(1))
        assert not traces(finger(1), tmp_path)
        with closing(sqlite3.connect(tmp_path / "people.db")) as raw, raw:
            raw.execute("UPDATE edgefq_slots SET id = ?", [b"b"])
        with pytest.raises(GalleryError, match="damaged"):
            gallery.templates("b")


def test_a_full_disk_leaves_it_as_it_was(path, finger):
    limits, handler = (
        resource.getrlimit(resource.RLIMIT_FSIZE),
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN),
    )
    with Gallery(path) as gallery:
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
        try:
            with pytest.raises(GalleryError, match="disk"):
                gallery.add_many((str(n), finger(n)) for n in range(10, 60))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            signal.signal(signal.SIGXFSZ, handler)
        gallery.add("3", finger(3))
        assert list(gallery) == ["0", "1", "2", "3"]


@pytest.mark.parametrize("later_adds", [0, 1, 5])
@pytest.mark.parametrize("restore", [shutil.copy, shutil.move])
def test_a_copy_of_the_idle_file_can_be_put_back_while_it_is_open(
    path, finger, restore, later_adds
):
    with Gallery(path) as gallery, Gallery(path) as other:
        gallery.add("3", finger(3))
        backup = shutil.copy(path, path.parent.parent)
        gallery.remove("3")
        assert not gallery.search(finger(3))[0].is_match
        restore(backup, path)
        other.add_many((str(n), finger(n)) for n in range(10, 10 + later_adds))
        assert all(gallery.search(finger(int(person)))[0].id == person for person in gallery)
        assert len(gallery) == 4 + later_adds


def test_nothing_is_written_in_the_clear_to_an_encrypted_file_put_in_its_place(path, finger):
    with Gallery(path) as gallery:
        Gallery(other := path.with_name("other.db"), key="k" * 16).close()
        other.replace(path)
        with pytest.raises(GalleryError, match="replaced by another gallery"):
            gallery.add("a", finger(1))
        path.unlink()
        with pytest.raises(GalleryError, match="No such file"):
            gallery.add("a", finger(1))


def test_a_killed_export_leaves_nothing(path, in_child):
    def export():
        os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)  # when all has been written
        Gallery(path).export(path.with_name("copy.db"))

    assert in_child(export)() == -signal.SIGKILL and list(path.parent.iterdir()) == [path]


def test_a_writer_shuts_out_other_programs_even_after_a_copy(path, finger, monkeypatch):
    def entries():
        yield "3", finger(3)
        shutil.copy(path, path.parent.parent)
        with (
            closing(sqlite3.connect(path, timeout=0)) as raw,
            pytest.raises(sqlite3.OperationalError, match="locked"),
        ):
            raw.execute("SELECT * FROM edgefq_counts")

    monkeypatch.setattr("edgefq.gallery.gallery._READ_AHEAD", 0)
    with Gallery(path) as gallery:
        gallery.add_many(entries())
        assert len(gallery) == 4


def with_sql(statement):
    def change(path):
        with closing(sqlite3.connect(path)) as raw, raw:
            raw.executescript(statement)

    return change


def overwritten(start, content):
    def change(path):
        with path.open("r+b") as file:
            file.seek(start)
            file.write(content)

    return change


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (with_sql("UPDATE edgefq_facts SET value = x'39' WHERE name = 'format'"), "has format 9"),
        (with_sql("DELETE FROM edgefq_facts"), "damaged"),
        (with_sql("DROP TABLE edgefq_facts"), "not a gallery"),
        (lambda path: path.write_bytes(path.read_bytes()[:-8192]), "malformed"),
        (lambda path: path.write_text("path,finger\n" * 100), "not a database"),
        (lambda path: path.write_text("x"), "not a"),
        (overwritten(2_000_000, bytes(9000)), "damaged"),
    ],
)
def test_a_wrong_file_is_refused_and_left_alone(path, change, cause):
    change(path)
    before = path.read_bytes()
    with pytest.raises(GalleryError, match=cause):
        Gallery(path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_a_damaged_template_names_its_id_which_can_be_removed(path, finger):
    overwritten(path.read_bytes().index(finger(1).to_bytes()[6000:6020]), b"junk")(path)
    with Gallery(path) as gallery:
        with pytest.raises(GalleryError, match="id '1'"):
            gallery.search(finger(0))
        gallery.remove("1")
        assert gallery.search(finger(0))[0].id == "0"


def test_a_gallery_outlives_its_model(tmp_path, contact, samples):
    older = shutil.copytree(SHIPPED, tmp_path / "older")
    manifest = json.loads((older / MANIFEST).read_text())
    manifest["networks"]["ridges"]["id"] = "0123456789abcdef"
    (older / MANIFEST).write_text(json.dumps(manifest))
    with Gallery(tmp_path / "people.db", model=older) as gallery:
        gallery.add("Ann", edgefq.Matcher(older).template(contact))
    shutil.rmtree(older)

    with pytest.raises(GalleryError, match="model 0123456789abcdef"):
        Gallery(tmp_path / "people.db", model=SHIPPED)
    with Gallery(tmp_path / "people.db") as gallery:
        assert gallery.search(gallery.matcher.template(samples / "finger.jpg"))[0].is_match
        gallery.export(tmp_path / "copy.db")
    with pytest.raises(GalleryError, match="closed"):
        len(gallery)


def test_where_bytes_cannot_be_locked_the_whole_file_is(tmp_path, finger, monkeypatch):
    monkeypatch.setattr("edgefq.gallery.file_lock._LOCKS_BYTES", False)

    def add(number):
        gallery.add(str(number), finger(number))
        shutil.copy(path, tmp_path / f"{number}.db")
        return gallery.search(finger(number))[0].id

    with Gallery(path := tmp_path / "people.db") as gallery, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(add, range(12))) == list(map(str, range(12))) and len(gallery) == 12
