import io

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

import edgefq
from edgefq.frame import read_frame


def encoded(picture, form, **options):
    picture.save(data := io.BytesIO(), form, **options)
    return data.getvalue()


@pytest.mark.parametrize("form", ["PNG", "BMP", "TIFF", "PPM", "JPEG2000"])
def test_lossless_formats_give_the_same_pixels_whatever_the_name(contact, form, tmp_path):
    (path := tmp_path / "Größe 指.JPG").write_bytes(encoded(Image.fromarray(contact), form))
    assert np.array_equal(read_frame(path).pixels, contact)


def test_wsq_and_heic_are_read(contact):
    read_frame(encoded(Image.fromarray(contact), "PNG"))  # registers the WSQ plugin
    pillow_heif.from_pillow(Image.fromarray(contact).convert("RGB")).save(
        heic := io.BytesIO(), quality=90
    )
    for data in (heic.getvalue(), encoded(Image.fromarray(contact), "WSQ")):
        frame = read_frame(data)
        assert np.abs(frame.to_gray(frame.pixels).astype(int) - contact).mean() < 6


@pytest.mark.parametrize("form", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(9))
def test_exif_orientation_is_applied_once(photo, form, orientation):
    (exif := Image.Exif())[0x0112] = orientation
    data = encoded(Image.fromarray(photo[300:601, 500:700]), form, exif=exif)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))
    picture = Image.open(io.BytesIO(data))
    for image in (data, picture, picture):
        assert np.array_equal(read_frame(image).pixels, upright)


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
def test_deep_images_are_scaled_to_eight_bits(contact, bits):
    deep = contact.astype(np.uint16) << (bits - 8)
    assert np.array_equal(read_frame(deep).pixels, contact)
    assert np.array_equal(read_frame(encoded(Image.fromarray(deep), "PNG")).pixels, contact)


def test_transparency_is_white_paper(contact):
    ink = np.dstack([np.zeros_like(contact), 255 - contact])
    frame = read_frame(encoded(Image.fromarray(ink), "PNG"))
    assert np.array_equal(frame.to_gray(frame.pixels), contact)


@pytest.mark.parametrize(
    ("image", "color", "cause"),
    [
        (np.zeros((99, 99, 3), np.uint8), None, "name the order"),
        (np.zeros((99, 99, 4), np.uint8), "rgb", "rgba"),
        (np.zeros((99, 99, 3), np.uint8), "yuv", "color must be"),
        (np.zeros((99, 99), np.float32), None, "ambiguous"),
        (np.zeros((3, 99, 99), np.uint8), "rgb", "height, width"),
        (np.zeros((0, 99), np.uint8), None, "sides"),
        (np.zeros((1, 32_001), np.uint8), None, "sides"),
        (None, None, "not NoneType"),
    ],
)
def test_wrong_arguments_name_the_cause(image, color, cause):
    with pytest.raises(edgefq.ArgumentError, match=cause):
        read_frame(image, color)


def test_unreadable_files_name_the_cause(samples, tmp_path):
    whole = (samples / "finger.jpg").read_bytes()
    cases = {
        tmp_path / "missing.png": "No such file",
        b"": "not one of",
        whole[:50_000]: "truncated",
    }
    for image, cause in cases.items():
        with pytest.raises(edgefq.ImageError, match=cause):
            read_frame(image)


@given(
    st.sampled_from([b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"BM", b"II*\0"]),
    st.binary(max_size=200),
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_junk_behind_a_signature_is_an_image_error(signature, junk):
    with pytest.raises(edgefq.ImageError):
        read_frame(signature + junk)
