import os
import signal
import subprocess
import sys
import time

import cv2
import numpy as np
import pytest
from PIL import Image

import edgefq
from edgefq.system.files import encode_image, new_file, write_atomically
from edgefq.system.outputs import Output, content_origin, origin_of
from edgefq.system.scratch import sweep

KILLED_WHILE_WRITING = """
import os, signal, sys
from pathlib import Path
from edgefq.system import files
os.fsync = lambda _: os.killpg(0, signal.SIGKILL)
out = Path(sys.argv[1]) / "out"
"""


@pytest.mark.parametrize(
    "writing",
    [
        "files.write_atomically(out, b'ridges')",
        "with files.new_file(out) as partial: partial.write_bytes(b'ridges')",
        "with files.new_folder(out) as partial: (partial / 'a').write_text('ridges'); os.fsync(0)",
    ],
)
def test_a_killed_writer_leaves_nothing(writing, tmp_path):
    command = [sys.executable, "-c", KILLED_WHILE_WRITING + writing, tmp_path]
    assert subprocess.run(command, start_new_session=True).returncode == -signal.SIGKILL
    for _ in range(500):
        if not (left := list(tmp_path.iterdir())):
            break
        time.sleep(0.02)
    assert not left


def test_what_a_power_cut_left_goes_and_work_in_progress_stays(tmp_path):
    with new_file(tmp_path / "a") as partial:
        partial.write_text("a")
        (tmp_path / ".edgefq-0000dead").mkdir()
        (tmp_path / ".edgefq-0000dead/partial.db").write_text("templates")
        sweep.cache_clear()
        write_atomically(tmp_path / "b", b"b")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "a", "b": "b"}


@pytest.mark.parametrize("has_unnamed_files", [True, False])
def test_a_file_is_private_and_replaced_only_if_asked(has_unnamed_files, tmp_path, monkeypatch):
    if not has_unnamed_files:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    for content in (b"first", b"second"):
        write_atomically(path := tmp_path / "file", content)
    with pytest.raises(FileExistsError):
        write_atomically(path, b"third", replace=False)
    assert path.read_bytes() == b"second" and path.stat().st_mode & 0o777 == 0o600
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp", ".webp", ".jp2", ".pgm"])
def test_the_mark_is_passed_over_by_readers_and_lost_by_an_edit(suffix, contact, samples, tmp_path):
    output = Output(tmp_path / f"out{suffix}", content_origin("test", samples / "print_1.png"))
    for _ in range(2):
        output.write(content := encode_image(contact, suffix))
    unmarked = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert np.array_equal(cv2.imread(str(output.path), cv2.IMREAD_GRAYSCALE), unmarked)
    assert np.array_equal(Image.open(output.path).convert("L"), unmarked)
    output.path.write_bytes(b"!" + output.path.read_bytes()[1:])
    assert origin_of(output.path) is None
    with pytest.raises(edgefq.ArgumentError, match="--overwrite"):
        output.write(content)
