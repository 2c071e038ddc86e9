import io
import struct
from typing import get_args

import cv2
import numpy as np
import pytest
from PIL import Image

import edgefq
from edgefq import FingerName
from edgefq.capture import save_fingers
from edgefq.capture.saving import PRINT_FORMS, Form
from edgefq.images import read_frame
from edgefq.records.ansi_fields import tagged_record

REDRAWN = b"Contactless: made from a photo. Redrawn: a neural network drew these ridges."
REAL = b"Contactless: made from a photo. Not redrawn: real pixels."


@pytest.fixture(scope="module")
def tip(assessor, photo):
    return assessor.assess(photo, color="rgb").fingers


@pytest.fixture
def save(tmp_path_factory, matcher):
    def run(fingers, forms, **options):
        folder = tmp_path_factory.mktemp("out")
        paths = save_fingers(folder, fingers, forms, matcher, **{"allow_poor": True} | options)
        return {path.name: path.read_bytes() for path in paths}

    return run


@pytest.mark.parametrize(("pixels", "words"), [("auto", REDRAWN), ("grey", REAL)])
def test_every_export_of_a_photo_says_how_it_was_made(save, tip, matcher, assessor, pixels, words):
    files = save(tip, get_args(Form), pixels=pixels, names=[FingerName.LEFT_INDEX])
    original = edgefq.Template.from_bytes(files.pop("left_index.template"))
    assert b"Contactless: cropped from a photo. Not redrawn" in files.pop("left_index.crop.png")
    assert original.name == FingerName.LEFT_INDEX and len(files) == len(PRINT_FORMS)
    for name, data in files.items():
        assert words in data, name
        assert matcher.compare(original, matcher.template(data)).is_match, name
        again = save(assessor.assess(data).fingers, ["ansi"])["fingers.an2"]
        (image,) = edgefq.read_record(again)
        assert image.contactless and image.redrawn == (words == REDRAWN), name


@pytest.mark.parametrize(
    ("form", "suffix", "code"), [("mosip", "iso", 5), ("mosip-wsq", "wsq.iso", 2)]
)
def test_a_mosip_record_has_the_standards_layout(save, tip, form, suffix, code):
    files = save(tip, [form, "png"], names=[FingerName.LEFT_INDEX])
    data, gray = files[f"left_index.{suffix}"], read_frame(files["left_index.png"]).gray()
    assert struct.unpack(">8sI4sI", data[:20]) == (
        *(b"FIR\x00020\x00", len(data), b"\0\1\0\1", len(data) - 16),
    )
    assert data[29:40] == bytes([0] * 5 + [1, tip[0].score] + [0] * 4)
    assert data[40:54] == bytes.fromhex(f"07 00 01 01f401f401f401f4 08 {code:02x} 18")
    width, height, length = struct.unpack(">HHI", data[54:62])
    image, extended = data[62 : 62 + length], data[62 + length :]
    assert (height, width) == gray.shape
    assert extended == struct.pack(">HH", 3, 4 + len(REDRAWN)) + REDRAWN
    if form == "mosip":
        assert image[4:8] == b"jP  " and np.array_equal(Image.open(io.BytesIO(image)), gray)
    else:
        assert image[:2] == b"\xff\xa0" and gray.size / length < 15


def test_another_library_reads_the_transaction(save, tip, assessor, slap):
    message = pytest.importorskip("nistitl").Message()
    fingers = [*assessor.assess(slap(1, 2), hand="thumbs").fingers, *tip]
    fields = {"1.004": "CAR", "1.008": "KIOSK0001", "2.018": "DOE,JO", "14.003": "43"}
    message.parse(save(fingers, ["ansi"], ansi_fields=fields)["fingers.an2"])
    header, description, *images = message
    assert (header.VER, header.TOT, description._18) == ("0502", "CAR", "DOE,JO")
    assert [(x._13, x._3, x._4, x._9, x._11) for x in images] == [
        (position, impression, "KIOSK0001", "500", "WSQ20")
        for position, impression in (("6", "29"), ("1", "29"), ("0", "43"))
    ]
    assert images[2]._20 == REDRAWN.decode()
    assert read_frame(images[0].DATA).size == (int(images[0]._6), int(images[0]._7))


def test_a_records_length_counts_its_own_digits():
    for size in range(75, 1010):
        record = tagged_record(14, {999: bytes(size)})
        assert record.startswith(b"14.001:%d\x1d" % len(record))


@pytest.mark.parametrize("zoom", [1, 1.3])
def test_a_print_keeps_its_own_pixels(save, assessor, contact, zoom):
    """Coarse ridges too, which the networks see at half the size."""
    gray = cv2.resize(contact, None, None, zoom, zoom, cv2.INTER_CUBIC)
    data = save(assessor.assess(gray).fingers, ["png"])["finger_1.png"]
    assert b"contact print. Not redrawn" in data
    exported = read_frame(data).gray()
    middle = exported[len(exported) // 2 :, exported.shape[1] // 2 :][:60, :60]
    y, x = np.unravel_index(
        cv2.matchTemplate(gray, middle, cv2.TM_SQDIFF).argmin(), np.array(gray.shape) - 59
    )
    assert np.array_equal(gray[y : y + 60, x : x + 60], middle)


def test_a_print_is_brought_to_500_dpi_and_may_be_redrawn(save, build, assessor, contact):
    fine = cv2.resize(contact, None, None, 2, 2, cv2.INTER_CUBIC)
    record = build.ansi(build.type_14(fine, 3, impression=3, f9=b"394", f10=b"394"))
    data = save(assessor.assess(record).fingers, ["ansi-jp2"], pixels="redrawn")["fingers.jp2.an2"]
    (image,) = edgefq.read_record(data)
    assert (image.position, image.dpi) == (3, 500)
    assert image.rolled and image.redrawn and not image.contactless
    before, after = (assessor.assess(x).fingers[0].measures.ridge_period for x in (contact, image))
    assert after == pytest.approx(before, rel=0.05)


def test_each_finger_of_a_slap_gets_its_own_record(save, assessor, matcher, slap, finger):
    files = save(assessor.assess(slap(1, 2, 3, 4), hand="left").fingers, ["mosip"])
    for number, name in enumerate(("little", "ring", "middle", "index"), 1):
        (template,) = matcher.templates(files[f"left_{name}.iso"])
        assert template.name == f"LEFT_{name.upper()}"
        assert matcher.compare(template, matcher.template(finger(number, 2))).is_match


def test_two_impressions_of_a_finger_are_both_kept(save, tip):
    files = save(tip * 2, ["png", "iso"], names=[FingerName.RIGHT_RING] * 2)
    assert list(files) == ["right_ring.png", "right_ring_2.png", "fingers.fir"]
    assert [image.position for image in edgefq.read_record(files["fingers.fir"])] == [4, 4]


@pytest.mark.parametrize(
    ("forms", "options"),
    [
        (["mosip"], {}),
        (["png"], {"names": ["LEFT_INDEX"]}),
        (["png"], {"pixels": "colour"}),
        (["ansi"], {"ansi_fields": {"14.020": "contact"}}),
        (["ansi"], {"ansi_fields": {"14.003": "0"}}),
        (["ansi"], {"ansi_fields": {"1.004": "CAR\x1d1.005:"}}),
    ],
)
def test_wrong_arguments_write_nothing(tip, tmp_path, forms, options):
    with pytest.raises(edgefq.ArgumentError):
        save_fingers(tmp_path / "out", tip, forms, **options)
    assert not list(tmp_path.iterdir())


def test_a_poor_finger_is_exported_only_on_request(save, photo):
    poor = edgefq.Assessor(backend="cpu", enrolment_threshold=100).assess(photo, color="rgb")
    with pytest.raises(edgefq.PoorFingerError, match="finger_1 is not clear enough"):
        save(poor.fingers, ["png"], allow_poor=False)
    assert list(save(poor.fingers, ["png"])) == ["finger_1.png"]


def test_the_commands_export_and_say_so(edgefq_command, samples, contact, tmp_path):
    out, photo = tmp_path / "out", samples / "finger.jpg"
    asked = ("--save", "ansi,mosip", "--finger", "right_index", "--field", "1.004=CAR")
    done = edgefq_command("export", photo, "-o", out, *asked, "--pixels", "grey")
    assert done.stdout.split() == [str(out / "right_index.iso"), str(out / "fingers.an2")]
    assert all(words in (out / "fingers.an2").read_bytes() for words in (REAL, b"1.004:CAR"))
    edgefq_command("enhance", photo, "-o", tmp_path / "ridges.tif")
    assert REDRAWN in (tmp_path / "ridges.tif").read_bytes()
    cv2.imwrite(str(tmp_path / "poor.png"), cv2.GaussianBlur(contact, (0, 0), 5))
    done = edgefq_command("export", photo, tmp_path / "poor.png", "-o", tmp_path / "none")
    assert done.returncode == 1 and "nothing was exported" in done.stderr
    assert not (tmp_path / "none").exists()
