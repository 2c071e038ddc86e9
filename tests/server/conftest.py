import subprocess
import sys
from contextlib import contextmanager

import pytest


@pytest.fixture(scope="session")
def serving():
    @contextmanager
    def start(*options):
        command = [sys.executable, "-m", "edgefq", "serve", "--port", "0", *map(str, options)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                yield server.stderr.readline().removeprefix("Serving on ").strip()
            finally:
                server.terminate()
            assert not server.stderr.read(), "it logged something"

    return start
