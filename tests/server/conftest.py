import subprocess
import sys
from contextlib import contextmanager

import cv2
import numpy as np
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


@pytest.fixture(scope="session")
def pictures(scene, contact):
    """What a camera may see, as JPEG."""
    ann, bob = (scene("finger", 300, shape=(720, 640), person=person)[0] for person in (5, 6))
    right = scene("together", 220, seed=4, shape=(1080, 1920))[0]
    rgb = {
        "ann": ann,
        "bob": bob,
        "blurred": cv2.GaussianBlur(bob, (0, 0), 9),
        "nobody": np.full((180, 160, 3), (90, 110, 130), np.uint8),
        "paper": np.dstack([contact] * 3),
        "right": right,
        "left": right[:, ::-1],
    }
    return {name: cv2.imencode(".jpg", each[..., ::-1])[1].tobytes() for name, each in rgb.items()}
