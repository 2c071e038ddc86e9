"""What is kept of a finger for matching, and its format as bytes."""

import math
import struct
import zlib
from dataclasses import dataclass, field

import numpy as np

from .. import _kernels
from ..errors import ArgumentError, TemplateError
from ..fingers.names import FingerName
from ..runtime.contract import EMBEDDING_SIZE

FORMAT_VERSION = 2
MOST_CELLS = 448  # which keeps a template under 16 KB

_MAGIC = b"EFQT"
# Magic, format version, model id, then the number of cells with the finger's position code in its
# top four bits. Format 1 differs only in that those are always zero.
_HEADER = struct.Struct("<4sH8sH")
_COUNT_BITS = 12
_NAMES = (None, *FingerName)
_CHECKSUM = struct.Struct("<I")
MOST_BYTES = _HEADER.size + EMBEDDING_SIZE + MOST_CELLS * _kernels.CELL_BYTES + _CHECKSUM.size
EMBEDDING_BYTES = slice(_HEADER.size, _HEADER.size + EMBEDDING_SIZE)


@dataclass(frozen=True)
class Template:
    """Personal data. Get one from `Matcher.template` or `Template.from_bytes`."""

    _data: bytes = field(repr=False)
    model_id: str = field(compare=False)
    name: FingerName | None = field(repr=False, compare=False)
    embedding: np.ndarray = field(repr=False, compare=False)  # 512 floats of unit length
    _projected: dict[str, _kernels.Cells] = field(repr=False, compare=False, default_factory=dict)

    def to_bytes(self) -> bytes:
        return self._data

    @property
    def stored_cells(self) -> bytes:
        return self._data[EMBEDDING_BYTES.stop : -_CHECKSUM.size]

    def cells(self, calibration_id: str, projection: _kernels.Projection) -> _kernels.Cells:
        """As that calibration compares them. They are made once."""
        if calibration_id not in self._projected:
            self._projected[calibration_id] = _kernels.Cells(self.stored_cells, projection)
        return self._projected[calibration_id]

    def named(self, name: FingerName | None) -> "Template":
        """The same template, as that finger's."""
        if name not in _NAMES:
            raise ArgumentError(f"a finger's name is a FingerName or None, not {name!r}")
        return _sealed(self.model_id, name, self._data[_HEADER.size : -_CHECKSUM.size])

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        return Template.from_bytes, (self._data,)

    @staticmethod
    def from_bytes(data: bytes | bytearray | memoryview) -> "Template":
        if not isinstance(data, bytes | bytearray | memoryview):
            raise ArgumentError(f"a template is read from bytes, not {type(data).__name__}")
        if len(data) < _HEADER.size + _CHECKSUM.size or data[:4] != _MAGIC:
            raise TemplateError("this is not an edgefq template")
        data = bytes(data)
        _, version, model_id, count = _HEADER.unpack_from(data)
        position, count = divmod(count, 1 << _COUNT_BITS)
        if not 1 <= version <= FORMAT_VERSION:
            raise TemplateError(
                f"the template has format {version}, and this edgefq reads up to {FORMAT_VERSION}"
            )
        body = data[: -_CHECKSUM.size]
        whole = (
            count <= MOST_CELLS and len(body) == EMBEDDING_BYTES.stop + count * _kernels.CELL_BYTES
        )
        if not whole or data[len(body) :] != _CHECKSUM.pack(zlib.crc32(body)):
            raise TemplateError("the template is damaged: its length or checksum is wrong")
        if position >= len(_NAMES):
            raise TemplateError(f"the template is damaged: no finger has position {position}")

        embedding = np.frombuffer(body[EMBEDDING_BYTES], np.int8).astype(np.float32)
        try:
            _kernels.count_cells(body[EMBEDDING_BYTES.stop :])
        except ValueError as error:
            raise TemplateError(f"the template is damaged: {error}") from None
        if not (length := math.sqrt(embedding @ embedding)):
            raise TemplateError("the template is damaged: its embedding is empty")
        embedding /= length
        embedding.flags.writeable = False
        return Template(data, model_id.hex(), _NAMES[position], embedding)


def pack_template(
    model_id: str,
    embedding: np.ndarray,
    descriptors: np.ndarray,
    places: np.ndarray,
    name: FingerName | None = None,
) -> Template:
    """Only directions matter, so each vector is scaled to fill its range of levels."""
    levels = np.rint(embedding * (127 / (np.abs(embedding).max() + 1e-12))).astype(np.int8)
    cells = _kernels.pack_cells(np.asarray(descriptors, np.float32), np.asarray(places, np.uint8))
    return _sealed(model_id, name, levels.tobytes() + cells)


def _sealed(model_id: str, name: FingerName | None, content: bytes) -> Template:
    cells = (len(content) - EMBEDDING_SIZE) // _kernels.CELL_BYTES
    count = _NAMES.index(name) << _COUNT_BITS | cells
    body = _HEADER.pack(_MAGIC, FORMAT_VERSION, bytes.fromhex(model_id), count) + content
    return Template.from_bytes(body + _CHECKSUM.pack(zlib.crc32(body)))
