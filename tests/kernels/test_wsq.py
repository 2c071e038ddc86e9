import struct
from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgefq import _kernels

SIDES = st.integers(32, 150)


def segment(marker, content):
    return struct.pack(">BBH", 0xFF, marker, len(content) + 2) + content


def haar_file(bits):
    """32 x 32, with bins only for the first subband, which is one coefficient."""
    root = struct.pack(">BI", 9, 707106781)
    return b"".join(
        [
            b"\xff\xa0",
            segment(0xA4, b"\2\2\0" + root + b"\1" + root),
            segment(0xA5, b"\1\0\5" + b"\0\0\x10\0\0\x10" + bytes(63 * 6)),
            segment(0xA2, b"\0\xff\0\x20\0\x20" + b"\0\0\x64" + b"\0\0\2" + bytes(3)),
            segment(0xA6, b"\0\1\1" + bytes(14) + bytes([180 + 7, 102])),
            segment(0xA3, b"\0") + bits,
            b"\xff\xa1",
        ]
    )


@pytest.mark.parametrize(
    ("bits", "level"), [(b"\x7f", 107), (bytes([0b10_010100, 0b00_111111]), 20)]
)
def test_a_file_built_by_hand(bits, level):
    """A coefficient of 7 or -80, in bins of 16, spreads as a 32nd of itself; then x 2 + 100."""
    assert (_kernels.decode_wsq(haar_file(bits)) == level).all()


@pytest.mark.parametrize("bits", [b"", b"\x3f", b"\xc0", b"\x80"])
def test_too_few_or_too_many_coefficients_are_damage(bits):
    with pytest.raises(ValueError, match="damaged"):
        _kernels.decode_wsq(haar_file(bits))


@given(SIDES, SIDES, st.sampled_from([0.75, 2.25, 8]))
def test_any_size_comes_back(contact, height, width, rate):
    gray = cv2.GaussianBlur(contact, (0, 0), 1)[150 : 150 + height, 120 : 120 + width]
    data = _kernels.encode_wsq(gray, rate, ["a", "b"])
    assert _kernels.wsq_header(data) == ((height, width), [b"a", b"b"])
    # At any rate, WSQ drops a subband of little variance, as a small image's coarsest may be.
    assert np.abs(_kernels.decode_wsq(data).astype(int) - gray).mean() < max(8 / rate, 3)


@pytest.mark.parametrize("level", [0, 77, 255])
def test_blank_and_nearly_blank_images_come_back(level):
    gray = np.full((700, 700), level, np.uint8)
    assert (_kernels.decode_wsq(_kernels.encode_wsq(gray, 2.25, [])) == level).all()
    gray[:40, :40] = 255 - level
    assert np.abs(_kernels.decode_wsq(_kernels.encode_wsq(gray, 8, [])) - 1.0 * gray).mean() < 0.1


@given(st.integers(200, 300), st.integers(200, 300))
@settings(max_examples=8)
def test_nists_codec_agrees_both_ways(contact, height, width):
    codec = pytest.importorskip("wsq.WsqImagePlugin")._wsq
    gray = contact[50 : 50 + height, 10 : 10 + width]
    theirs = codec.compress(gray.tobytes(), height, width, 0.75)
    decoded = []
    for data in (_kernels.encode_wsq(gray, 0.75, []), theirs):
        decoded.append(np.frombuffer(codec.decompress(data)[0], np.uint8).reshape(gray.shape))
        errors = cv2.absdiff(_kernels.decode_wsq(data), decoded[-1])
        assert errors.max() <= 1 and errors.mean() < 0.001
    assert cv2.absdiff(*decoded).mean() < 0.2


@given(st.lists(st.tuples(st.integers(0, 1500), st.integers(0, 255)), min_size=1, max_size=6))
@settings(max_examples=300)
def test_any_damage_is_read_or_refused(contact, changes):
    data = bytearray(_kernels.encode_wsq(contact[200:264, 150:221], 2.25, []))
    for place, value in changes:
        data[place % len(data)] = value
    with suppress(ValueError):
        assert _kernels.decode_wsq(bytes(data)).shape == _kernels.wsq_header(bytes(data))[0]


@pytest.mark.parametrize("shape", [(31, 64), (32, 32_001), (64, 64, 3)])
def test_what_wsq_cannot_hold_is_refused(shape):
    with pytest.raises(ValueError, match="WSQ"):
        _kernels.encode_wsq(np.zeros(shape, np.uint8), 2.25, [])
