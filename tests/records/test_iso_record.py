from contextlib import suppress
from datetime import datetime, timezone

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgefq
from edgefq.images import read_frame
from edgefq.records.iso_record import RecordImage, write_record


def record(*grays):
    images = [
        RecordImage(cv2.imencode(".png", gray)[1].tobytes(), gray.shape[::-1], 500, 7, 58, True)
        for gray in grays
    ]
    return write_record(images, datetime(2005, 12, 15, 17, 35, 19, 5000, timezone.utc))


def test_the_header_has_the_standards_layout(contact):
    data = record(contact)
    assert data[:8] == b"FIR\x00020\x00" and int.from_bytes(data[8:12], "big") == len(data)
    assert data[12:16].hex() == "00010001" and int.from_bytes(data[16:20], "big") == len(data) - 16
    assert data[20:40] == bytes.fromhex("07d50c0f1123130005 00 0000 0000 01 3a 0000 0000")
    assert data[40:54] == bytes.fromhex("07 00 01 01f401f401f401f4 08 06 18")
    assert np.frombuffer(data[54:58], ">u2").tolist() == list(contact.shape[::-1])
    assert int.from_bytes(data[58:62], "big") == len(data) - 62 and data[62:66] == b"\x89PNG"
    assert np.array_equal(read_frame(data).gray(), contact)


def test_raw_pixels_behind_certificates_and_before_extended_data(contact):
    data, raw = record(contact), contact.tobytes()
    body = data[20:40] + b"\1abc" + data[40:52] + b"\0" + data[53:58] + len(raw).to_bytes(4, "big")
    body = body + raw + b"\0\3\0\6hi"
    lengths = [(len(body) + extra).to_bytes(4, "big") for extra in (20, 4)]
    assert np.array_equal(
        read_frame(data[:8] + lengths[0] + b"\0\1\1\1" + lengths[1] + body).gray(), contact
    )


def test_each_print_of_a_record_is_a_finger(assessor, samples, contact):
    other = cv2.imread(str(samples / "print_2.png"), cv2.IMREAD_GRAYSCALE)[:400]
    scores = [finger.score for finger in assessor.assess(record(contact, other)).fingers]
    assert scores == [assessor.assess(each).score for each in (contact, other)]


def test_a_truncated_or_older_record_is_refused(contact):
    data = record(contact)
    for wrong, cause in ((data[:-1], "truncated"), (data.replace(b"020", b"010", 1), "2011")):
        with pytest.raises(edgefq.ImageError, match=cause):
            read_frame(wrong)


@given(st.lists(st.tuples(st.integers(4, 61), st.integers(0, 255)), min_size=1, max_size=4))
def test_any_damage_to_the_header_is_read_or_refused(changes):
    data = bytearray(record(np.zeros((70, 70), np.uint8)))
    for place, value in changes:
        data[place] = value
    with suppress(edgefq.ImageError):
        assert not read_frame(data).gray().any() or data[52] < 2
