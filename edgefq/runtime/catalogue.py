"""The bundles in the package: the shipped one, and the matching models of earlier releases."""

import os

from ..errors import ModelError
from .bundle import SHIPPED, Bundle, is_model_id

RELEASED = SHIPPED / "released"  # a folder for each matching model, named by its id


def open_bundle(model: str | os.PathLike[str] | None) -> Bundle:
    """From its folder, or from the id of a matching model in the package."""
    name = os.fspath(model) if isinstance(model, str | os.PathLike) else ""
    if is_model_id(name) and not os.path.exists(name):  # noqa: PTH110
        if bundle := packaged_bundle(name):
            return bundle
        raise ModelError(f"edgefq has no matching model {model}: give the folder of its bundle")
    return Bundle(model)


def packaged_bundle(model_id: str) -> Bundle | None:
    """Today's finder and quality network, with this matching model."""
    shipped = Bundle()
    if model_id == shipped.network("ridges").id:
        return shipped
    if is_model_id(model_id) and (RELEASED / model_id).is_dir():
        return shipped.with_matching_model(Bundle(RELEASED / model_id))
    return None
