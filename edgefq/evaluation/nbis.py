"""NIST's Mindtct, Bozorth3 and NFIQ2, through the optional nbis-py: for labels and comparisons."""

from functools import cache
from typing import Any

import cv2
import numpy as np

from ..system.extras import require

Minutiae = Any  # has .compare(other), Bozorth3's score, and .quality().score, NFIQ2's


class Nbis:
    def __init__(self, nfiq2: bool = False) -> None:
        self._extractor = _extractor(nfiq2)

    def extract(self, gray: np.ndarray) -> Minutiae | None:
        """None where NIST's code refuses the image."""
        try:
            return self._extractor.extract_minutiae(cv2.imencode(".png", gray)[1].tobytes())
        except require("nbis", extra="peers").NbisError:
            return None

    def load(self, record: bytes) -> Minutiae:
        """A one-finger ISO/IEC 19794-2:2005 record. nbis-py wants a header of its own."""
        equipment_and_size, count, minutiae = record[12:18], record[27:28], record[28:-2]
        body = equipment_and_size + bytes(7) + count + minutiae
        length = (12 + len(body)).to_bytes(4, "big")
        return self._extractor.load_iso_19794_2_2005(record[:8] + length + body)


def bozorth3(first: Minutiae | None, second: Minutiae | None) -> int:
    return 0 if first is None or second is None else first.compare(second)


def nfiq2(gray: np.ndarray) -> int | None:
    """None where NFIQ2 refuses the image."""
    found = Nbis(nfiq2=True).extract(gray)
    return int(found.quality().score) if found else None


@cache  # making one takes ten times as long as an image
def _extractor(nfiq2: bool) -> Any:
    nbis = require("nbis", extra="peers")
    return nbis.new_nbis_extractor(
        nbis.NbisExtractorSettings(
            min_quality=0.0,
            get_center=False,
            check_fingerprint=False,
            compute_nfiq2=nfiq2,
            ppi=None,
        )
    )
