from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edgefq
from edgefq.images import read_frame
from edgefq.images.formats import UPLOAD_FORMATS
from edgefq.records import wsq

GRAY = np.random.default_rng(0).integers(0, 256, (40, 45), np.uint8)
SIZE = GRAY.shape[::-1]


def facts(data):
    return [(x.position, x.impression, x.dpi) for x in edgefq.read_record(data)]


def refused(data, cause):
    with pytest.raises(edgefq.ImageError, match=cause):
        read_frame(data)


@pytest.fixture(scope="module")
def examples(build):
    views = [build.view(SIZE, GRAY.tobytes(), position) for position in (7, 7)]
    slap = build.type_14(GRAY, 13, f18=b"3\x1fXX", f21=b"2\x1f0\x1f9\x1f0\x1f9")
    return [
        build.ansi(build.tagged(2, (2, b"0")), build.type_4(GRAY, 3), slap),
        build.iso_2005(*views),
        build.iso_2011(GRAY, 2, b"\0\3\0\6hi"),
    ]


def test_types_4_and_14_among_other_records(build):
    separators = np.full((40, 45), 0x1D, np.uint8)
    separators[::2] = 0x1C
    data = build.ansi(
        build.tagged(2, (2, b"0"), (18, b"Zo\xeb"), (18, b"twice")),
        build.type_4(GRAY, 3),
        (7, (9).to_bytes(4, "big") + b"\x1c\x1d123"),
        build.type_14(separators, 14, f11=b"NONE", f999=separators.tobytes()),
        build.tagged(10, (999, build.png(GRAY))),
        build.type_14(GRAY, 12, f8=b"1", f9=b"1000", f10=b"1000"),
    )
    assert facts(data) == [(3, 3, 500), (14, 0, 500), (12, 0, 1000)]
    images = edgefq.read_record(data + b"\r\n")
    assert all(map(np.array_equal, (x.pixels for x in images), (GRAY, separators, GRAY)))
    assert [x.fingers for x in images] == [(3,), (10, 9, 8, 7), (6,)]
    assert [x.rolled for x in images] == [True, False, False]
    assert read_frame(data, formats=UPLOAD_FORMATS).size == (135, 40)


def test_the_resolution_of_binary_records(build):
    records = build.type_4(GRAY, 1, native=1), build.type_4(GRAY, 2), build.type_4(GRAY, 3, kind=3)
    assert [x[2] for x in facts(build.ansi(*records, resolution=b"39.37"))] == [1000, 500, 250]


def test_in_a_black_and_white_record_one_is_ink(build):
    ink = GRAY < 100
    data = build.ansi(build.type_4(GRAY, 1, kind=6, data=np.packbits(ink, 1).tobytes()))
    assert np.array_equal(read_frame(data).gray() == 0, ink)


def test_oblong_pixels_are_made_square_and_no_unit_is_no_resolution(build):
    data = build.ansi(build.type_14(GRAY, 1, f9=b"394"), build.type_14(GRAY, 2, f8=b"0"))
    images = edgefq.read_record(data)
    assert [(x.pixels.shape, x.dpi) for x in images] == [((80, 45), 1000), ((40, 45), None)]


def test_only_the_tip_of_a_whole_finger_is_read(build):
    joints = b"FV1\x1fMED\x1f0\x1f45\x1f20\x1f40\x1eFV1\x1fDST\x1f5\x1f35\x1f2\x1f20"
    (tip,) = edgefq.read_record(build.ansi(build.type_14(GRAY, 19, f14=b"7\x1fEJI", f15=joints)))
    assert tip.position == 7 and np.array_equal(tip.pixels, GRAY[2:20, 5:35])


def test_palms_latents_and_faces_are_never_fingers(build):
    picture = (999, build.png(GRAY))
    for record, cause in (
        (build.tagged(10, picture), "faces"),
        (build.tagged(13, picture), "latent"),
        (build.tagged(15, picture), "palms"),
        (build.type_4(GRAY, 2, impression=7), "latent"),
        (build.type_14(GRAY, 0, impression=10), "palms"),
        (build.type_14(GRAY, 33), "palms"),
        (build.type_14(GRAY, 18), "position 18"),
        (build.type_14(GRAY, 2, f999=b"", f18=b"2\x1fXX"), "not printed"),
    ):
        refused(build.ansi(record), f"no image of a finger, only .*{cause}")
        assert facts(build.ansi(record, build.type_4(GRAY, 5))) == [(5, 3, 500)]
    refused(build.iso_2011(GRAY, 21), "palms")
    refused(build.iso_2005(build.view(SIZE, GRAY.tobytes(), 2, impression=4)), "latent")


@pytest.mark.parametrize("product", [b"", b"\0\x33\0\1"], ids=["ISO", "INCITS 381"])
def test_every_view_of_the_2005_edition(build, contact, product):
    compressed = wsq.encode(contact)
    views = [build.view(contact.shape[::-1], compressed, 7, kind) for kind in (1, 9)]
    data = build.iso_2005(*views, compression=2, product=product)
    assert facts(data) == [(7, 1, 500), (7, 24, 500)]
    assert np.array_equal(edgefq.read_record(data)[1].pixels, wsq.decode(compressed))


@pytest.mark.parametrize(("bits", "packed"), [(1, 1), (4, 0), (4, 1), (12, 0), (12, 1), (16, 0)])
def test_any_depth(build, bits, packed):
    levels = np.rint(np.linspace(0, 2**bits - 1, 1800)).astype(int)
    data = levels.astype("u1" if bits <= 8 else ">u2").tobytes()
    if packed:
        data = int("".join(f"{x:0{bits}b}" for x in levels), 2).to_bytes(225 * bits, "big")
    frame = read_frame(build.iso_2005(build.view(SIZE, data, 1), bits=bits, compression=packed))
    assert np.abs(frame.gray().ravel() - levels * 255 / (2**bits - 1)).max() <= 1


def test_the_2011_edition_with_its_extended_data(build):
    (image,) = edgefq.read_record(build.iso_2011(GRAY, 13, b"\0\2\0\7\1\4\1" + b"\0\3\0\6hi\0"))
    assert np.array_equal(image.pixels, GRAY)
    assert (image.fingers, image.comment, image.dpi, image.rolled) == ((2, 3, 5), "hi", 500, True)


def test_the_limits(build):
    refused(build.ansi(*[build.type_4(GRAY, 1)] * 65), "over 64 images")
    refused(build.ansi(*[build.tagged(9, (2, b"1"))] * 1000), "over 1000 records")
    refused(build.ansi(build.tagged(14, *[(2, b"1")] * 1000)), "over 1000")
    refused(build.iso_2005(*[build.view((0, 0), b"", 20)] * 1001), "over 1000 images")
    refused(build.ansi(*[build.type_14(GRAY, 1, f6=b"8000", f7=b"8000")] * 2), "100 megapixels")
    understated = build.type_14(GRAY, 1, f6=b"1", f7=b"1")
    with pytest.raises(edgefq.ImageError, match="megapixels"):
        read_frame(build.ansi(understated, understated), most_pixels=3000)


def test_what_is_wrong_is_named(build, examples):
    refused(examples[2].replace(b"020", b"030", 1), "neither the 2005 nor the 2011")
    refused(build.ansi(build.type_14(GRAY, 4, f6=b"wide")), r"field 14\.006")
    refused(build.ansi(build.type_14(GRAY, 4, f999=build.png(GRAY)[:-99])), "position 4: .*trunc")
    refused(build.ansi(build.type_14(GRAY, 4, f999=examples[0])), "ANSI, which is not one of")
    refused(build.ansi(build.type_4(GRAY, 4, data=b"few")), "not 45 x 40 pixels")
    with pytest.raises(edgefq.ImageError, match="neither an ANSI"):
        edgefq.read_record(build.png(GRAY))
    with pytest.raises(edgefq.ArgumentError):
        edgefq.read_record(GRAY)


@given(st.integers(0, 2), st.floats(0.01, 0.9999))
@settings(max_examples=100)
def test_any_truncation_is_refused(examples, which, share):
    refused(examples[which][: int(share * len(examples[which]))], "truncated")


@given(st.integers(0, 2), st.data())
@settings(max_examples=200)
def test_any_damage_to_the_headers_is_read_or_refused_with_a_cause(examples, which, draw):
    data = bytearray(examples[which])
    places = [*range(110), *range(1890, min(2070, len(data)))]
    for _ in range(draw.draw(st.integers(1, 4))):
        data[draw.draw(st.sampled_from(places))] = draw.draw(st.integers(0, 255))
    with suppress(edgefq.ImageError):
        assert all(image.pixels.size for image in edgefq.read_record(data))
        return
    with pytest.raises(edgefq.ImageError) as refusal:
        edgefq.read_record(data)
    assert isinstance(refusal.value.__cause__, ValueError)
