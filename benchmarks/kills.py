"""Kills a gallery's writers at random moments, among forks and copies, and counts what is lost."""

import argparse
import itertools
import os
import shutil
import signal
import sqlite3
import sys
import tempfile
import threading
import time
import traceback
from contextlib import closing
from pathlib import Path

import numpy as np

import edgefq


class Round:
    """A parent writes on two threads and copies its file on a third, and forks two more writers."""

    def __init__(self, gallery: edgefq.Gallery, location: str, template: edgefq.Template) -> None:
        self._gallery, self._location, self._template = gallery, location, template
        self._reports, self._reporting = os.pipe()

    def acknowledged(self, least: int, delays: np.ndarray, scratch: str) -> list[str]:
        """The parent dies first. Its children go on, while this process reads, and then die too.

        The delays start after `least` enrolments, so that a busy machine tests as much.
        """
        parent = self._fork(self._parent, scratch)
        os.close(self._reporting)
        with os.fdopen(self._reports) as reports:
            try:
                first = "".join(reports.readline() for _ in range(least))
                time.sleep(delays[0])
                os.kill(parent, signal.SIGKILL)
                self._gallery.counts()
                time.sleep(delays[1])
            finally:
                os.killpg(parent, signal.SIGKILL)
                os.waitpid(parent, 0)
            return (first + reports.read()).split()

    def _parent(self, scratch: str) -> None:
        os.setsid()
        if Path(self._location).exists():
            threading.Thread(target=self._until_killed, args=[self._copy, scratch]).start()
        writing = [self._write, self._gallery, "thread"]
        threading.Thread(target=self._until_killed, args=writing).start()
        self._fork(self._write, self._gallery, "inherited")
        self._fork(lambda: self._write(edgefq.Gallery(self._location), "own"))
        self._write(self._gallery, "parent")

    def _write(self, gallery: edgefq.Gallery, name: str) -> None:
        for number in itertools.count():
            gallery.add(person := f"{name}-{number}", [self._template] * 2)
            os.write(self._reporting, f"{person}\n".encode())
            gallery.add(name, self._template)
            gallery.remove(name)

    def _copy(self, scratch: str) -> None:
        while True:
            shutil.copy(self._location, scratch)
            time.sleep(0.01)

    def _fork(self, work, *arguments) -> int:
        return os.fork() or self._until_killed(work, *arguments)

    def _until_killed(self, work, *arguments) -> None:
        try:
            work(*arguments)
        finally:
            traceback.print_exc()
            os.write(self._reporting, b"failed\n")  # which then counts as lost
            os._exit(1)


def count_lost(location: str, rounds: int) -> int:
    acknowledged = lost = 0
    with edgefq.Gallery(location) as gallery, tempfile.TemporaryDirectory() as scratch:
        template = gallery.matcher.template(Path(edgefq.__file__).parent / "samples/print_1.png")
        if len(gallery):
            sys.exit("give an empty gallery: this erases every id")
        rng = np.random.default_rng(0)
        for _ in range(rounds):
            least, delays = rng.integers(1, 20), rng.uniform(0, 0.15, 2)
            people = Round(gallery, location, template).acknowledged(least, delays, scratch)
            acknowledged += len(people)
            lost += sum(gallery.templates(person) != [template] * 2 for person in people)
            for person in gallery:  # so that the file stays quick to copy
                gallery.remove(person)
    if Path(location).exists():
        with closing(sqlite3.connect(location)) as raw:
            assert raw.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    print(f"{rounds} rounds: {lost} of {acknowledged} acknowledged enrolments lost")
    return lost


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("location", help="a new file, or the URL of an empty PostgreSQL database")
    parser.add_argument("--rounds", type=int, default=100)
    sys.exit(count_lost(**vars(parser.parse_args())) > 0)
