"""Skips a test or a file that turns out to need an optional package that is not installed."""

import re
from contextlib import contextmanager
from importlib.util import find_spec

import pytest

OPTIONAL = {
    *("cryptography", "httpx", "matplotlib", "nbis", "onnx", "onnxscript", "pillow_heif"),
    *("playwright", "prometheus_client", "psycopg", "sklearn", "starlette", "timm", "torch"),
    *("nistitl", "uvicorn", "wsq"),
}


def skip_if_it_lacks_a_package(message):
    """Takes the text of an error, from this process or another."""
    for name in re.findall(r"(?:No module named '|this needs )(\w+)", message):
        if name in OPTIONAL and not find_spec(name):
            pytest.skip(f"needs {name}, from the dev extra")


@contextmanager
def skipping():
    try:
        yield
    except Exception as error:
        skip_if_it_lacks_a_package(f"{error} {error.__cause__}")
        raise


class Module(pytest.Module):
    def collect(self):
        with skipping():
            return super().collect()


def pytest_pycollect_makemodule(module_path, parent):
    return Module.from_parent(parent, path=module_path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    with skipping():
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    with skipping():
        return (yield)
