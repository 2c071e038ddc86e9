"""The matching model that a gallery carries, so that it outlives the one that edgefq ships."""

import json
import os
import shutil
import tempfile
import weakref
from pathlib import Path

from ..errors import GalleryError, ModelError
from ..runtime.bundle import MANIFEST, MATCHING_NETWORKS, Bundle
from ..runtime.catalogue import packaged_bundle
from .database import Database


def model_files(bundle: Bundle) -> dict[str, bytes]:
    paths = {path for name in MATCHING_NETWORKS for path in bundle.files(name)}
    networks = {name: bundle.manifest["networks"][name] for name in MATCHING_NETWORKS}
    manifest = json.dumps(bundle.manifest | {"networks": networks}).encode()
    return {path.name: path.read_bytes() for path in sorted(paths)} | {MANIFEST: manifest}


def kept_bundle(database: Database, model_id: str) -> Bundle:
    """The gallery's matching model, with today's finder and quality network."""
    return packaged_bundle(model_id) or _unpacked(database)


def _unpacked(database: Database) -> Bundle:
    """Its files lie in a private folder for as long as the bundle lasts."""
    with database.transaction() as transaction:
        files = transaction.run("SELECT name, content FROM edgefq_model")
    folder = Path(tempfile.mkdtemp(prefix="edgefq-model-"))
    try:
        for name, content in files:
            (folder / Path(name).name).write_bytes(content)
        bundle = Bundle().with_matching_model(Bundle(folder))
        bundle.files("ridges")
    except (ModelError, OSError, TypeError, ValueError) as error:
        shutil.rmtree(folder)
        raise GalleryError(f"the model in {database.name} cannot be used: {error}") from error
    weakref.finalize(bundle, _remove, folder, os.getpid())
    return bundle


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child must not take the files from its parent
        shutil.rmtree(folder, ignore_errors=True)
