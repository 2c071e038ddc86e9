"""Writing files whole or not at all."""

import tempfile
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    """The file is readable by its owner alone, since it may show a fingerprint."""
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".edgefq-", delete=False) as file:
        partial = Path(file.name)
        try:
            file.write(content)
            file.close()
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
