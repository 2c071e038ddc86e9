"""The matching model that a gallery carries, so that it outlives the one that edgefq ships."""

import json
import tempfile
from pathlib import Path

from ..errors import GalleryError, ModelError
from ..runtime.bundle import MANIFEST, Bundle
from .database import Database

_NETWORKS = ("finder", "ridges")


def model_files(bundle: Bundle) -> dict[str, bytes]:
    files = {path.name: path.read_bytes() for name in _NETWORKS for path in bundle.files(name)}
    networks = {name: bundle.manifest["networks"][name] for name in _NETWORKS}
    return files | {MANIFEST: json.dumps(bundle.manifest | {"networks": networks}).encode()}


class KeptBundle(Bundle):
    """In a private folder, for as long as this object lasts."""

    def __init__(self, database: Database) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="edgefq-model-")
        with database.transaction() as transaction:
            files = transaction.run("SELECT name, content FROM edgefq_model").fetchall()
        try:
            for name, content in files:
                (Path(self._scratch.name) / Path(name).name).write_bytes(content)
            super().__init__(self._scratch.name)
            for name in _NETWORKS:
                self.files(name)
        except (ModelError, OSError, TypeError, ValueError) as error:
            raise GalleryError(f"the model in {database.name} cannot be used: {error}") from error
