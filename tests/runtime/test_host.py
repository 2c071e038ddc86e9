"""The SDK as a guest in a program: it sends nothing, survives a fork, and aborts nothing."""

import json
import os
import shutil
import subprocess
import sys
import threading
from importlib.util import find_spec

import pytest

import edgefq
from edgefq.runtime.backends import onnx_runtime
from edgefq.system.forks import no_fork

USE = """
import os, sys, edgefq
from pathlib import Path
samples = Path(edgefq.__file__).parent / "samples"
assessor, matcher = edgefq.Assessor(backend="cpu", threads=2), edgefq.Matcher(backend="cpu")
def use():
    assert all(each.acceptable for each in assessor.assess_many(samples.glob("*_1.png")))
    templates = [matcher.template(samples / name) for name in ("finger.jpg", "print_1.png")]
    assert matcher.compare(*templates).is_match
    edgefq.Enhancer(backend="cpu").enhance(samples / "finger.jpg")
use()
"""
SERVE = """
import fcntl, socket, struct, subprocess, urllib.request
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))  # brings loopback up
environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
command = [sys.executable, "-m", "edgefq", "serve", "--backend", "cpu", "--port", "8000"]
with subprocess.Popen(command, stderr=subprocess.PIPE, env=environment) as server:
    try:
        server.stderr.readline()
        image = (samples / "finger.jpg").read_bytes()
        urllib.request.urlopen("http://127.0.0.1:8000/api/assess", image).read()
    finally:
        server.terminate()
"""
EXTRAS = ["cryptography.hazmat.primitives.ciphers.aead", "nbis", "pillow_heif", "psycopg"]
ISOLATED = ["unshare", "--map-root-user", "--net"]


def test_nothing_is_written_home_and_no_connection_is_tried(tmp_path):
    if not all(map(shutil.which, ("unshare", "strace"))):
        pytest.skip("needs unshare and strace")
    if subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("needs the right to make a network namespace")
    (home := tmp_path / "home").mkdir()
    imports = "".join(f"import {x}\n" for x in EXTRAS if find_spec(x.partition(".")[0]))
    program = USE + imports + (SERVE if find_spec("uvicorn") else "")
    trace = [
        "strace",
        "-fqq",
        "--seccomp-bpf",
        "-e",
        "connect,sendto,sendmsg,sendmmsg",
        "-o",
        "log",
    ]
    environment = {"HOME": str(home), "TMPDIR": str(home), "PATH": os.environ["PATH"]}
    command = [*ISOLATED, *trace, sys.executable, "-c", program]
    subprocess.run(command, env=environment, cwd=tmp_path, check=True)
    assert not list(home.iterdir())
    addressed = [x for x in (tmp_path / "log").read_text().splitlines() if "AF_INET" in x]
    assert all('htons(8000), sin_addr=inet_addr("127.0.0.1")' in line for line in addressed)


def test_a_forked_child_works_and_exits_while_the_parent_is_busy():
    forking = """
import signal, threading, cv2
cv2.setNumThreads(4)
done = threading.Event()
def keep_busy():
    while not done.is_set():
        use()
(busy := threading.Thread(target=keep_busy, daemon=True)).start()
for _ in range(4):
    if not (child := os.fork()):
        signal.alarm(60)
        use()
        sys.exit(7)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
done.set()
busy.join()
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", USE + forking], check=True, timeout=120)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_fork_waits_for_native_calls_to_end():
    inside, steps = threading.Event(), []

    def call():
        with no_fork:
            inside.set()
            threading.Event().wait(0.1)
            steps.append("left")

    threading.Thread(target=call).start()
    inside.wait()
    if not (child := os.fork()):
        with no_fork:
            os._exit(len(steps))
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1


@pytest.fixture
def aborting_onnx_runtime(tmp_path, monkeypatch):
    (tmp_path / "onnxruntime.py").write_text(
        "import os, resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); os.abort()"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)


def test_offline_cores_on_arm_give_an_error_not_an_abort(
    aborting_onnx_runtime, tmp_path, monkeypatch
):
    (tmp_path / "present").write_text("0-7\n")
    (tmp_path / "online").write_text("0-3\n")
    monkeypatch.setattr(onnx_runtime, "_CPUS", tmp_path)
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    load = onnx_runtime.onnx_runtime.__wrapped__
    with pytest.raises(edgefq.BackendError, match="only cores 0-3 of 0-7"):
        load()
    (tmp_path / "onnxruntime.py").unlink()
    assert load().InferenceSession


def test_importing_and_doctor_do_not_load_onnx_runtime(aborting_onnx_runtime, edgefq_command):
    done = edgefq_command("doctor", "--json")
    assert json.loads(done.stdout)["works"] or "crashed" in done.stdout
