"""Every image in the tests is synthetic."""

import runpy
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

import edgefq
from edgefq_training.synth.video import RATE, approach

from . import extras

PICTURES = Path(__file__).parent / "pictures"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    config.pluginmanager.register(extras)


@pytest.fixture(scope="session")
def samples():
    return Path(edgefq.__file__).parent / "samples"


@pytest.fixture(scope="session")
def photo(samples):
    """RGB"""
    return cv2.cvtColor(cv2.imread(str(samples / "finger.jpg")), cv2.COLOR_BGR2RGB)


@pytest.fixture(scope="session")
def contact(samples):
    return cv2.imread(str(samples / "print_1.png"), cv2.IMREAD_GRAYSCALE)


@pytest.fixture(scope="session")
def assessor():
    return edgefq.Assessor(backend="cpu")


@pytest.fixture(scope="session")
def matcher():
    return edgefq.Matcher(backend="cpu")


@pytest.fixture(scope="session")
def prints(tmp_path_factory):
    """A folder of six fingers with three contact prints each, and the first ones' clean truth."""
    folder = tmp_path_factory.mktemp("prints")
    (folder / "truth").mkdir()
    for stored in (PICTURES / "prints").rglob("*.avif"):
        name = stored.relative_to(PICTURES / "prints").with_suffix(".png")
        Image.open(stored).convert("L").save(folder / name)
    rows = [f"{path.name},{path.name[:4]},500\n" for path in sorted(folder.glob("*.png"))]
    (folder / "manifest.csv").write_text("".join(["path,finger,dpi\n", *rows]))
    return folder


@pytest.fixture(scope="session")
def scene(tmp_path_factory):
    """Gives a well-lit scene as RGB, with a mask for each raised fingertip."""

    def load(gesture, width, seed=0, tone=5, shape=(540, 720), person=5):
        name = "-".join(map(str, (gesture, width, seed, tone, *shape, person)))
        if not ((folder := PICTURES / "scenes") / f"{name}.avif").exists():
            pytest.importorskip("torch", reason=f"run {PICTURES / 'draw.py'} {name} to store it")
            folder = tmp_path_factory.mktemp("scene")
            runpy.run_path(PICTURES / "draw.py")["store_scene"](name, folder)
        tips = np.asarray(Image.open(folder / f"{name}.tips.webp").convert("L"))
        masks = [tips == digit for digit in np.unique(tips[tips > 0])]
        return np.array(Image.open(folder / f"{name}.avif")), masks

    return load


@pytest.fixture(scope="session")
def fingerless():
    """RGB pictures by name."""
    rng = np.random.default_rng(0)
    y, x = np.mgrid[:480, :640]
    grain = np.sin(y / 1.6 + 3 * np.sin(x / 90) + 2 * np.sin(y / 23))[..., None]
    pictures = {
        "wall": np.array([222, 205, 180]) + rng.normal(0, 1.5, (480, 640, 1)),
        "black": np.zeros((480, 640, 3)),
        "white": np.full((480, 640, 3), 255),
        "wood": np.array([170, 115, 70]) * (1 + 0.15 * grain) + rng.normal(0, 3, (480, 640, 1)),
        "noise": rng.integers(0, 256, (480, 640, 3)),
        "grey noise": rng.integers(0, 256, (480, 640, 1)).repeat(3, 2),
        "blobs": 128
        + 500 * cv2.GaussianBlur(rng.normal(size=(480, 640)), (0, 0), 2)[..., None].repeat(3, 2),
        "stripes": (128 + 100 * np.sin((x + y) / 2))[..., None].repeat(3, 2),
    }
    return {name: pixels.clip(0, 255).astype(np.uint8) for name, pixels in pictures.items()}


@pytest.fixture(scope="session")
def edgefq_command():
    def run(*arguments, cwd=None):
        command = [sys.executable, "-m", "edgefq", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)
        extras.skip_if_it_lacks_a_package(done.stderr)
        return done

    return run


@pytest.fixture(scope="session")
def video(tmp_path_factory, photo):
    """The sample photo's finger comes closer and into focus."""
    path = tmp_path_factory.mktemp("video") / "approach.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), RATE, (960, 1080))
    for frame in approach(photo[:, 480:1440, ::-1].copy(), 350, seed=1):
        writer.write(frame)
    writer.release()
    return path
