"""Nothing that was acknowledged is lost to a fork, a copy or a kill."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from edgefq import Gallery

KILLS = Path(__file__).parents[2] / "benchmarks/kills.py"


@pytest.mark.parametrize("inherited", [True, False])
def test_a_forked_worker_outlasts_its_parents_gallery(location, finger, in_child, inherited):
    halfway, closed = multiprocessing.Event(), multiprocessing.Event()

    def work():
        own = gallery if inherited else Gallery(location)
        for number in range(20):
            own.add(str(number), finger(number))
            if number == 4:
                halfway.set(), closed.wait()

    with Gallery(location) as gallery:
        gallery.add("parent", finger(99))
        worker = in_child(work)
        assert halfway.wait(60) and len(gallery) == 6
    closed.set()
    assert worker() == 0
    with Gallery(location) as gallery:
        assert len(gallery) == 21


def test_a_fork_may_come_while_other_threads_use_the_gallery(location, key, finger, in_child):
    template, stop = finger(0), threading.Event()

    def until_stopped(step):
        while not stop.is_set():
            step()

    def work(number):
        gallery.add(str(number), finger(number))
        assert gallery.search(finger(number))[0].id == str(number)
        gallery.close()

    with Gallery(location, key=key) as gallery, ThreadPoolExecutor() as pool:
        gallery.add("0", template)
        steps = (
            lambda: gallery.search(template),
            lambda: (gallery.add("passing", template), gallery.remove("passing")),
        )
        threads = [pool.submit(until_stopped, step) for step in steps]
        try:
            codes = [in_child(lambda n=n: work(n))() for n in range(1, 9)]
        finally:
            stop.set()
        assert [each.result() for each in threads] == [None, None]
        assert codes == [0] * 8 and len(gallery) == 9


UNWINDING_CHILD = """
import os, sys, edgefq
edgefq.gallery.gallery._READ_AHEAD = 0
template = edgefq.Template.from_bytes(sys.stdin.buffer.read())
def entries():
    yield from ((str(n), template) for n in range(200))
    if not os.fork():
        sys.exit()
    os.wait()
    yield "last", template
edgefq.Gallery(sys.argv[1]).add_many(entries())
"""


def test_a_child_that_exits_leaves_its_parents_transaction_alone(location, finger):
    command = [sys.executable, "-c", UNWINDING_CHILD, location]
    subprocess.run(command, input=finger(1).to_bytes(), check=True, timeout=60)
    with Gallery(location) as gallery:
        assert [gallery.templates(person) for person in gallery] == [[finger(1)]] * 201


def test_a_writer_that_is_killed_leaves_no_lock_with_its_child(location, finger, monkeypatch):
    monkeypatch.setattr("edgefq.gallery.gallery._READ_AHEAD", 0)
    monkeypatch.setattr("edgefq.gallery.sqlite.PATIENCE", 5)
    held, release = os.pipe()

    def entries():
        yield from ((str(n), finger(1)) for n in range(200))  # more than SQLite keeps in memory
        if not os.fork():
            os.read(held, 1)
            os._exit(0)
        os.kill(os.getpid(), signal.SIGKILL)

    with Gallery(location) as gallery:
        try:
            if not (writer := os.fork()):
                try:
                    gallery.add_many(entries())
                finally:
                    os._exit(1)
            assert os.WIFSIGNALED(os.waitpid(writer, 0)[1])
            assert not len(gallery)
            gallery.add("a", finger(2))
        finally:
            os.write(release, b"x")
        assert list(gallery) == ["a"]


def test_what_was_acknowledged_survives_kills_among_forks_and_copies(location):
    command = [sys.executable, KILLS, location, "--rounds", "6"]
    outcome = subprocess.run(command, capture_output=True, text=True, check=False)
    assert outcome.returncode == 0 and ": 0 of " in outcome.stdout, outcome.stderr
