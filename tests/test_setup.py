"""Building the package."""

import runpy
from pathlib import Path

import pytest


def test_a_setuptools_that_would_install_an_empty_package_stops_the_build(monkeypatch):
    monkeypatch.setattr(pytest.importorskip("setuptools"), "__version__", "59.6.0")
    with pytest.raises(SystemExit, match=r"built with 59\.6\.0.*upgrade pip"):
        runpy.run_path(Path(__file__).parents[1] / "setup.py")
