from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edgefq
from edgefq import FingerName, Minutia, Minutiae, MinutiaType

TWO = Minutiae(
    (
        Minutia(300, 17, 90.0, MinutiaType.ENDING, 81),
        Minutia(5, 400, 270.0, MinutiaType.BIFURCATION, None),
    ),
    (320, 480),
    (197, 196),
    FingerName.LEFT_INDEX,
    "contactless",
    58,
)
# Written out field by field from the standards' tables.
RECORDS = {
    "iso-2005": "464d5200 20323000 0000002a 0000 0140 01e0 00c5 00c4 01 00"
    "07 09 3a 02  412c 0011 40 51  8005 0190 c0 00  0000",
    "ansi-378": "464d5200 20323000 002c 0103 0000 0000 0140 01e0 00c5 00c4 01 00"
    "07 09 3a 02  412c 0011 2d 51  8005 0190 87 00  0000",
    "iso-2011": "464d5200 30333000 00000042 0001 00"
    "00000033 ffffffffffffffffff 00 0000 0000 01 3a 0103 0000"
    "07 00 00c5 00c4 18 0140 01e0 60 02  412c 0011 40 51  8005 0190 c0 fe  0000",
}
ONLY_READ = {
    "ansi 2009": "464d5200 30333000 00000033 0103 0000 0000 01 00"
    "07 00 09 3a 0103 0000 0140 01e0 00c5 00c4 02  412c 0011 2d 51  8005 0190 87 fe  0000",
    "ansi with a long length": "464d5200 20323000 0000 00000030 0103 0000 0000 0140 01e0 00c5 00c4"
    "01 00  07 09 3a 02  412c 0011 2d 51  8005 0190 87 00  0000",
    "iso 2011 with a certificate": "464d5200 30333000 00000046 0001 01"
    "00000037 ffffffffffffffffff 00 0000 0000 01 3a 0103 0000 01 0103 02"
    "07 00 00c5 00c4 18 0140 01e0 60 02  412c 0011 40 51  8005 0190 c0 ff  0000",
}
ALL = [bytes.fromhex(text) for text in (RECORDS | ONLY_READ).values()]

places, grades = st.integers(0, 2**14 - 1), st.none() | st.integers(1, 100)
points = st.builds(Minutia, places, places, st.floats(0, 360), st.sampled_from(MinutiaType), grades)
sides = st.tuples(st.integers(1, 2**14 - 1), st.integers(1, 2**14 - 1))
fingers = st.builds(
    Minutiae,
    st.lists(points, max_size=255).map(tuple),
    sides,
    sides,
    st.none() | st.sampled_from(FingerName),
    st.sampled_from(["plain", "rolled", "inked-plain", "inked-rolled", "swipe", "contactless"]),
    grades,
)


@pytest.mark.parametrize("standard", RECORDS)
def test_each_standard_has_its_layout(standard):
    assert TWO.to_bytes(standard) == bytes.fromhex(RECORDS[standard])


@pytest.mark.parametrize("record", ALL, ids=list(RECORDS | ONLY_READ))
def test_each_layout_is_read_and_refused_when_cut_short(record):
    assert Minutiae.from_bytes(record) == TWO
    for length in range(len(record)):
        with pytest.raises(edgefq.TemplateError):
            Minutiae.from_bytes(record[:length])


@given(fingers, st.sampled_from([("iso-2005", 256), ("iso-2011", 256), ("ansi-378", 180)]))
def test_a_record_loses_only_half_a_step_of_direction(finger, choice):
    standard, steps = choice
    read = Minutiae.from_bytes(finger.to_bytes(standard))
    assert replace(read, points=()) == replace(finger, points=())
    for given_point, found in zip(finger, read, strict=True):
        assert found._replace(direction=0) == given_point._replace(direction=0)
        assert abs((found.direction - given_point.direction + 180) % 360 - 180) <= 180.001 / steps
    assert read.to_bytes(standard) == finger.to_bytes(standard)


def test_several_fingers_are_read_past_their_extended_data():
    record = bytes.fromhex(
        "464d5200 20323000 00000038 0000 0140 01e0 00c5 00c5 02 00"
        "02 01 50 01  4001 0002 00 10  0008 0001 0008 00010203"
        "0d 10 00 01  0003 0004 80 20  0000"
    )
    first, second = Minutiae.all_from_bytes(record)
    assert first == Minutiae.from_bytes(bytearray(record))
    assert (first.name, first.impression, first.quality) == (FingerName.RIGHT_INDEX, "rolled", 80)
    assert second.name is None and list(second) == [Minutia(3, 4, 180, MinutiaType.OTHER, 32)]


def test_five_byte_minutiae_have_no_quality():
    record = bytes.fromhex(
        "464d5200 30333000 00000036 0001 00  00000027 ffffffffffffffffff 00 0000 0000 00"
        "00 00 00c5 00c5 1d 0140 01e0 50 01  412c 0011 40  0000"
    )
    read = Minutiae.from_bytes(record)
    assert read[0] == TWO[0]._replace(quality=None) and read.to_bytes("iso-2011")[40] == 29


@settings(max_examples=300)
@given(
    st.sampled_from(ALL), st.lists(st.tuples(st.integers(0, 41), st.integers(0, 255)), max_size=4)
)
def test_any_damage_is_refused_or_gives_minutiae_that_can_be_written(record, changes):
    damaged = bytearray(record)
    for place, value in changes:
        damaged[place] = value
    with suppress(edgefq.TemplateError):
        read = Minutiae.from_bytes(damaged)
        assert len(Minutiae.from_bytes(read.to_bytes("iso-2011"))) == len(read)


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (b"EFQT" + bytes(60), "does not begin"),
        (ALL[0] + bytes(2**20), "more than"),
        (ALL[0][:18] + bytes(4) + ALL[0][22:], "no resolution"),
        (ALL[0][:28] + b"\xc1" + ALL[0][29:], "type"),
        (ALL[1][:34] + b"\xc8" + ALL[1][35:], "direction"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(record, cause):
    with pytest.raises(edgefq.TemplateError, match=cause):
        Minutiae.from_bytes(record)


def test_wrong_arguments_are_named():
    for call, cause in (
        (lambda: TWO.to_bytes("iso"), "iso-2005, iso-2011, ansi-378"),
        (lambda: replace(TWO, points=TWO.points * 128).to_bytes(), "255 minutiae"),
        (lambda: replace(TWO, points=(TWO[0]._replace(x=2**14),)).to_bytes(), "16383"),
        (lambda: replace(TWO, size=(-1, 5)).to_bytes(), "does not fit"),
        (lambda: Minutiae.from_bytes("finger.fmr"), "not str"),
    ):
        with pytest.raises(edgefq.ArgumentError, match=cause):
            call()


def test_the_repr_shows_no_minutia():
    assert "300" not in repr(TWO)
