"""Records put together byte by byte from the standards' tables, with none of the SDK's writing."""

import cv2
import numpy as np
import pytest


def be(value, size):
    return value.to_bytes(size, "big")


def png(gray):
    return cv2.imencode(".png", gray)[1].tobytes()


class Build:
    png = staticmethod(png)

    @staticmethod
    def tagged(kind, *fields):
        """Tags of two digits and a padded length, as some systems write them."""
        body = b"".join(b"\x1d%d.%02d:%b" % (kind, n, value) for n, value in fields) + b"\x1c"
        return kind, b"%d.01:%08d" % (kind, len(b"%d.01:" % kind) + 8 + len(body)) + body

    @staticmethod
    def type_4(gray, position, impression=3, kind=4, native=0, data=None):
        data = gray.tobytes() if data is None else data
        facts = bytes([1, impression, position, *[255] * 5, native])
        size = be(gray.shape[1], 2) + be(len(gray), 2)
        return kind, be(18 + len(data), 4) + facts + size + b"\0" + data

    @staticmethod
    def type_14(gray, position, impression=0, **changes):
        """Further fields are named as f18."""
        numbers = {2: 1, 3: impression, 6: gray.shape[1], 7: len(gray), 8: 2, 9: 197, 10: 197}
        fields = {n: b"%d" % x for n, x in (numbers | {12: 8, 13: position}).items()}
        fields |= {11: b"PNG", 999: png(gray)} | {int(n[1:]): x for n, x in changes.items()}
        return Build.tagged(14, *sorted(fields.items()))

    @staticmethod
    def ansi(*records, resolution=b"19.69"):
        listed = b"".join(b"\x1e%d\x1f01" % kind for kind, _ in records)
        content = b"1\x1f%d" % len(records) + listed
        header = Build.tagged(1, (2, b"0400"), (3, content), (11, resolution), (12, resolution))
        return b"".join(data for _, data in (header, *records))

    @staticmethod
    def view(size, data, position, impression=0):
        facts = bytes([position, 1, 1, 80, impression])
        return be(14 + len(data), 4) + facts + be(size[0], 2) + be(size[1], 2) + b"\0" + data

    @staticmethod
    def iso_2005(*views, bits=8, compression=0, product=b""):
        body = product + be(0, 2) + be(31, 2) + b"\1\2" + be(394, 2) * 2 + be(197, 2) * 2
        body += bytes([bits, compression, 0, 0]) + b"".join(views)
        return b"FIR\x00010\x00" + be(14 + len(body), 6) + body

    @staticmethod
    def iso_2011(gray, position, extended=b"", data=None):
        """With a quality block and a certificate."""
        body = bytes(14) + b"\1\x3a\0\0\0\0" + b"\1abc" + bytes([position, 0, 1]) + be(500, 2) * 4
        body += bytes([8, 0 if data is None else 6, 1]) + be(gray.shape[1], 2) + be(len(gray), 2)
        data = gray.tobytes() if data is None else data
        body += be(len(data), 4) + data + extended
        lengths = be(20 + len(body), 4), be(4 + len(body), 4)
        return b"FIR\x00020\x00" + lengths[0] + b"\0\1\1\1" + lengths[1] + body


@pytest.fixture(scope="session")
def build():
    return Build


@pytest.fixture(scope="session")
def finger(prints):
    """Gives an impression, 1 to 3, of one of six fingers."""
    return lambda n, impression=1: cv2.imread(str(prints / f"{n:04}_{impression}.png"), 0)


@pytest.fixture(scope="session")
def slap(finger):
    """Gives those fingers side by side, 400 pixels apart."""

    def lay(*numbers):
        paper = np.full((620, 400 * len(numbers)), 255, np.uint8)
        for place, number in enumerate(numbers):
            gray = finger(number)[:500, :340]
            top, left = 30 + 40 * (place % 2), 400 * place + 30
            paper[top : top + len(gray), left : left + gray.shape[1]] = gray
        return paper

    return lay
