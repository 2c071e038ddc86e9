"""A veto function, from its name."""

import pkgutil

from ..capture.capture import Veto
from ..errors import ArgumentError


def load_veto(name: str | None) -> Veto | None:
    if name is None:
        return None
    try:
        veto: Veto = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise ArgumentError(f"--veto takes MODULE:FUNCTION, on Python's path: {error}") from None
    if not callable(veto):
        raise ArgumentError(f"--veto takes MODULE:FUNCTION, and {name} is no function")
    return veto
