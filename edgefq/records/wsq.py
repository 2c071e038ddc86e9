"""WSQ, through the wsq package's build of NIST's codec."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from ..images.arrays import check_size
from ..system.extras import require

SIGNATURE = b"\xff\xa0"
_END = b"\xff\xa1"
_SECONDS, _PIXELS_A_SECOND = 10, 1e6
# The decoder trusts its input, and a damaged file can crash it. So it gets a process of its own.
_DECODER = """
import sys
sys.path.append(sys.argv[1])
import _wsq
sys.stdout.buffer.write(bytes(_wsq.decompress(sys.stdin.buffer.read())[0]))
"""


def decode(data: bytes, most_pixels: int) -> np.ndarray:
    plugin = require("wsq.WsqImagePlugin", extra="wsq")
    width, height = plugin.WsqImageFile(io.BytesIO(data)).size
    check_size(width, height, most_pixels)
    if _END not in data:
        raise ValueError("it is truncated")
    command = [sys.executable, "-I", "-S", "-c", _DECODER, str(Path(plugin._wsq.__file__).parent)]
    seconds = _SECONDS + width * height / _PIXELS_A_SECOND
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=seconds, check=True)
        return np.frombuffer(done.stdout, np.uint8).reshape(height, width)
    except (subprocess.SubprocessError, ValueError):
        raise ValueError("its WSQ data is damaged") from None


def encode(gray: np.ndarray) -> bytes:
    """At 0.75 bits a pixel, which the codec does not let a caller change."""
    require("wsq", extra="wsq")
    Image.fromarray(gray).save(encoded := io.BytesIO(), "WSQ")
    return encoded.getvalue()
