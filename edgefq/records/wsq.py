"""WSQ, the FBI's compression for grey fingerprints at 500 ppi."""

import numpy as np

from .. import _kernels

SIGNATURE = b"\xff\xa0"
RATE = 2.25  # bits a pixel; the specification's other rate, 0.75, passes MOSIP's limit of 15:1
_PPI = 500


def read_header(data: bytes) -> tuple[tuple[int, int], str]:
    """The width and height, and the comments."""
    (height, width), comments = _kernels.wsq_header(data)
    return (width, height), b"\n".join(comments).decode(errors="replace")


def decode(data: bytes) -> np.ndarray:
    return _kernels.decode_wsq(data)


def encode(gray: np.ndarray, comment: str = "", rate: float = RATE) -> bytes:
    """The first comment is the one in which NIST's tools look for the resolution."""
    height, width = gray.shape
    facts = (
        f"NIST_COM 9\nPIX_WIDTH {width}\nPIX_HEIGHT {height}\nPIX_DEPTH 8\nPPI {_PPI}\nLOSSY 1\n"
        f"COLORSPACE GRAY\nCOMPRESSION WSQ\nWSQ_BITRATE {rate:f}"
    )
    comments = [facts, comment] if comment else [facts]
    return _kernels.encode_wsq(np.ascontiguousarray(gray), rate, comments)
