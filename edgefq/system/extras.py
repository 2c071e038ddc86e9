"""Imports of optional dependencies, with an error that says how to get them."""

from importlib import import_module
from typing import Any

from ..errors import Error


def require(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        cause = f"this needs {error.name}, from the {extra} extra"
        raise Error(f"{cause}: {install_hint(extra)}") from error


def install_hint(extra: str) -> str:
    return f"run pip install '.[{extra}]' in edgefq's folder"
