"""Fuzzes the readers of records with atheris: `fuzz_records.py CORPUS -max_total_time=60`.

CORPUS is a folder that it fills, starting from small generated records. Other options are
libFuzzer's. Run on the build of .ci/sanitize, it also finds memory faults in the WSQ decoder.
"""

import struct
import sys
from datetime import datetime
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["edgefq.records", "edgefq.images"]):
    import edgefq
    from edgefq.images import read_frame
    from edgefq.records import ansi_writing, iso_record, wsq
    from edgefq.records.ansi_fields import tagged_record
    from edgefq.records.stored_image import StoredImage

_MOST_PIXELS = 200_000


def seeds() -> list[bytes]:
    gray = np.random.default_rng(0).integers(0, 256, (33, 36), np.uint8)
    image = StoredImage(wsq.encode(gray), "wsq", (36, 33), 13, 0, (500, 500), comment="seed")
    fields = ansi_writing.checked_fields({"2.084": "3\x1fXX", "14.021": "\x1f".join("21919")})
    joints = {3: 1, 6: 4, 7: 4, 8: 2, 9: 197, 10: 394, 11: "NONE", 13: 19, 14: "7\x1fEJI"}
    view = struct.pack(">I5BHHx", 14 + 6, 2, 1, 1, 50, 0, 2, 2) + bytes(6)
    return [
        ansi_writing.write_record([image], datetime.now(), fields),
        iso_record.write_record([image], datetime.now()),
        tagged_record(1, {3: "1\x1f2\x1e4\x1f1\x1e14\x1f2", 12: "19.69"})
        + struct.pack(">I3B5x?HHB16x", 34, 1, 3, 2, True, 4, 4, 0)
        + tagged_record(14, {**joints, 15: "FV1\x1fDST\x1f0\x1f3\x1f0\x1f3", 999: bytes(16)}),
        b"FIR\x00010\x00" + struct.pack(">2xI5xB4H2B2x", 52, 1, *[500] * 4, 12, 1) + view,
    ]


def read(data: bytes) -> None:
    """A refusal has to be one that a reader meant, and not an accident that was caught."""
    try:
        read_frame(data, most_pixels=_MOST_PIXELS, formats=("ANSI", "ISO", "WSQ"))
    except edgefq.ImageError as error:
        if not isinstance(error.__cause__, ValueError):
            raise


if __name__ == "__main__":
    (corpus := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        read_frame(seed)
        (corpus / f"seed_{number}").write_bytes(seed)
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()
