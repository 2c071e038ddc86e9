"""Galleries as commit ffe6c3d left them, and on media that cannot be written."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from edgefq import Gallery, GalleryError

AS_FORMAT_1 = """
DROP TABLE edgefq_history; DROP TABLE edgefq_erased; DROP TABLE edgefq_crops;
UPDATE edgefq_facts SET value = {one} WHERE name = 'format';
"""


def make_format_1(location, key, finger):
    with Gallery(location, key=key) as gallery, pytest.MonkeyPatch.context() as patch:
        patch.setattr("edgefq.gallery.gallery.check_new_id", lambda _: None)
        gallery.add_many([("a", finger(1)), (" ", finger(2))])
    if "://" in str(location):
        with pytest.importorskip("psycopg").connect(location) as raw:
            raw.execute(AS_FORMAT_1.format(one="'1'"))
    else:
        with closing(sqlite3.connect(location)) as raw:
            raw.executescript(AS_FORMAT_1.format(one="x'31'") + "PRAGMA journal_mode = WAL")


@pytest.fixture
def crashed(tmp_path, key, finger):
    """A folder with a gallery whose id "a" is in its log alone."""
    (tmp_path / "live").mkdir()
    make_format_1(path := tmp_path / "live/people.db", key, finger)
    with closing(sqlite3.connect(path, isolation_level=None)) as raw:
        raw.execute("UPDATE edgefq_slots SET id = x'7a' WHERE id = x'61'")
        raw.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        raw.execute("UPDATE edgefq_slots SET id = x'61' WHERE id = x'7a'")
        return shutil.copytree(path.parent, tmp_path / "crashed")


def test_it_is_read_exported_and_changed(location, key, finger, tmp_path):
    make_format_1(location, key, finger)
    with Gallery(location, key=key) as gallery, Gallery(location, key=key) as other:
        assert list(gallery) == [" ", "a"] and other.search(finger(2))[0].id == " "
        gallery.export(tmp_path / "copy.db")
        assert gallery.remove(" ") == gallery.enroll("b", finger(3)).added == 1
        assert other.search(finger(3))[0].id == "b"
        with Gallery(tmp_path / "copy.db", key=key) as copy:
            assert list(copy) == [" ", "a"] and not gallery.merge(copy)


def test_a_leftover_log_is_folded_into_the_file(crashed, key, finger):
    with Gallery(crashed / "people.db", key=key) as gallery:
        assert [each.name for each in crashed.iterdir()] == ["people.db"]
        assert gallery.templates("a") == [finger(1)]


def test_a_log_of_another_file_is_never_applied(crashed, key, finger, tmp_path):
    Gallery(tmp_path / "backup.db").close()
    shutil.copy(tmp_path / "backup.db", crashed / "people.db")
    with pytest.raises(GalleryError, match="left from another file"):
        Gallery(crashed / "people.db")


def test_it_is_left_alone_while_an_earlier_release_has_it_open(tmp_path, finger, monkeypatch):
    monkeypatch.setattr("edgefq.gallery.sqlite._WAL_PATIENCE", 0)
    make_format_1(path := tmp_path / "people.db", None, finger)
    with closing(sqlite3.connect(path)) as earlier:
        earlier.execute("SELECT * FROM edgefq_counts").fetchall()
        with pytest.raises(GalleryError, match="earlier edgefq"):
            Gallery(path)
        assert (tmp_path / "people.db-wal").exists()


ON_MEDIA = """
mount -t tmpfs -o size=64m none "$1" && cp -r "$2"/. "$1" || exit
if [ "$3" = full ]; then cat /dev/zero > "$1/filler"; else mount -o remount,ro "$1"; fi
shift 3; exec "$@"
"""
READER = """
import pathlib, sys, edgefq
media, out, key = pathlib.Path(sys.argv[1]), pathlib.Path(sys.argv[2]), sys.argv[3] or None
template = edgefq.Template.from_bytes(sys.stdin.buffer.read())
for path in media.glob("*.db"):
    with edgefq.Gallery(path, key=key) as gallery:
        try:
            gallery.add("new", template)
        except edgefq.GalleryError as error:
            print(path.name, error, list(gallery), gallery.search(template)[0].id)
        gallery.export(out / path.name)
"""


@pytest.mark.parametrize("media", ["read-only", "full"])
def test_any_gallery_is_read_on_media_that_take_no_writes(crashed, key, finger, tmp_path, media):
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip("needs a mount namespace of its own")
    make_format_1(crashed / "closed.db", key, finger)
    with Gallery(tmp_path / "live/people.db", key=key) as gallery:
        gallery.export(crashed / "current.db")
    (mounted := tmp_path / "media").mkdir()
    reader = [sys.executable, "-c", READER, mounted, tmp_path / "out", key or ""]
    command = [*unshare, "sh", "-c", ON_MEDIA, "sh", mounted, crashed, media, *reader]
    lines = subprocess.check_output(command, input=finger(1).to_bytes()).decode().splitlines()
    assert len(lines) == 3 and all(f"is {media}" in x and x.endswith("[' ', 'a'] a") for x in lines)
    for name in ("people.db", "closed.db", "current.db"):
        with Gallery(tmp_path / "out" / name, key=key, create=False) as copy:
            assert copy.templates("a") == [finger(1)] and len(copy) == 2
