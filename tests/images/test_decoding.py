import io
import struct
import zlib
from contextlib import suppress

import cv2
import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFile, ImageOps

import edgefq
from edgefq.images import read_frame
from edgefq.records import wsq


def encoded(picture, form, **options):
    picture.save(data := io.BytesIO(), form, **options)
    return data.getvalue()


@pytest.mark.parametrize("form", ["PNG", "BMP", "TIFF", "PPM", "JPEG2000"])
def test_lossless_formats_give_the_same_pixels_whatever_the_name(contact, form, tmp_path):
    (path := tmp_path / "Größe 指.JPG").write_bytes(encoded(Image.fromarray(contact), form))
    assert np.array_equal(read_frame(path).plane.pixels, contact)


def test_wsq_and_heic_are_read(contact):
    pillow_heif.from_pillow(Image.fromarray(contact).convert("RGB")).save(
        heic := io.BytesIO(), quality=90
    )
    for data in (heic.getvalue(), wsq.encode(contact)):
        frame = read_frame(data)
        assert np.abs(frame.gray().astype(int) - contact).mean() < 6


@pytest.mark.parametrize("form", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(9))
def test_exif_orientation_is_applied_once(photo, form, orientation):
    (exif := Image.Exif())[0x0112] = orientation
    data = encoded(Image.fromarray(photo[300:601, 500:700]), form, exif=exif)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))
    picture = Image.open(io.BytesIO(data))
    for image in (data, picture, picture):
        assert np.array_equal(read_frame(image).plane.pixels, upright)


@pytest.mark.parametrize("bits", [8, 10, 12, 16])
def test_deep_images_are_scaled_to_eight_bits(contact, bits):
    deep = contact.astype(np.uint16) << (bits - 8)
    assert np.array_equal(read_frame(deep).plane.pixels, contact)
    assert np.array_equal(read_frame(encoded(Image.fromarray(deep), "PNG")).plane.pixels, contact)


def test_transparency_is_white_paper(contact):
    ink = np.dstack([np.zeros_like(contact), 255 - contact])
    frame = read_frame(encoded(Image.fromarray(ink), "PNG"))
    assert np.array_equal(frame.gray(), contact)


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


def with_a_second_picture(picture):
    return encoded(picture, "MPO", quality=95, save_all=True, append_images=[picture.reduce(8)])


WAYS_TO_SAVE = {
    "progressive": lambda picture: encoded(picture, "JPEG", quality=95, progressive=True),
    "CMYK": lambda picture: encoded(picture.convert("CMYK"), "JPEG", quality=95),
    "72 dpi": lambda picture: encoded(picture, "JPEG", quality=95, dpi=(72, 72)),
    "multi-picture": with_a_second_picture,
    "motion": lambda picture: encoded(picture, "JPEG", quality=95) + b"\0\0\0\x18ftypmp42" * 9999,
    "alpha": lambda picture: encoded(picture.convert("RGBA"), "PNG", compress_level=1),
    "palette": lambda picture: encoded(picture.quantize(), "PNG", compress_level=1),
    "16-bit": lambda picture: cv2.imencode(
        ".png", np.uint16(picture.convert("RGB"))[..., ::-1] * 257
    )[1].tobytes(),
    "WebP": lambda picture: encoded(picture, "WEBP", quality=95),
    "LZW": lambda picture: encoded(picture, "TIFF", compression="tiff_lzw"),
}


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_however_it_is_saved_it_scores_the_same(assessor, photo, contact, way):
    for pixels in (photo[:, 400:1500], contact):
        clean = assessor.assess(pixels, color="rgb")
        result = assessor.assess(WAYS_TO_SAVE[way](Image.fromarray(pixels)))
        assert result.kind == clean.kind and abs(result.score - clean.score) <= 3


@pytest.mark.parametrize(("zoom", "orientation"), [(2, 1), (2, 6), (0.95, 3)])
def test_a_large_jpeg_is_decoded_as_finely_as_its_finger_needs(assessor, photo, zoom, orientation):
    pixels = cv2.resize(photo, None, None, zoom, zoom, cv2.INTER_CUBIC)
    pixels = cv2.copyMakeBorder(
        pixels, 0, 2251 - len(pixels), 0, 3901 - pixels.shape[1], cv2.BORDER_CONSTANT
    )
    (exif := Image.Exif())[0x0112] = orientation
    data = encoded(Image.fromarray(pixels), "JPEG", quality=95, exif=exif)
    frame, whole = read_frame(data), assessor.assess(Image.open(io.BytesIO(data)))
    result = assessor.assess(frame)
    assert frame.plane.step == 2 and frame.finer.cache_info().misses == (zoom < 1)
    assert abs(result.score - whole.score) <= 3
    assert result.fingers[0].polygon.mean(0) == pytest.approx(
        whole.fingers[0].polygon.mean(0), abs=60
    )


@pytest.mark.parametrize("form", ["JPEG", "PNG", "BMP", "TIFF", "PPM", "WEBP", "JPEG2000", "WSQ"])
def test_a_truncated_file_is_refused_and_a_damaged_one_crashes_nothing(contact, form):
    data = wsq.encode(contact) if form == "WSQ" else encoded(Image.fromarray(contact), form)
    with pytest.raises(edgefq.ImageError):
        read_frame(data[: len(data) * 4 // 5])
    rng = np.random.default_rng(0)
    for _ in range(20):
        damaged = np.frombuffer(data, np.uint8).copy()
        damaged[rng.integers(4, rng.choice([700, len(data)]), 3)] = rng.integers(256, size=3)
        with suppress(edgefq.ImageError):
            read_frame(damaged.tobytes(), most_pixels=10**6)


@pytest.mark.parametrize("form", ["JPEG", "PNG"])
def test_truncation_is_refused_whatever_the_program_tells_pillow(contact, form, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    with pytest.raises(edgefq.ImageError, match="truncated"):
        read_frame(encoded(Image.fromarray(contact), form)[:-9000])


@pytest.mark.parametrize(
    ("size", "cause"), [((20_000, 20_000), "megapixels"), ((40_000, 9), "sides")]
)
def test_a_file_past_the_limits_is_refused_from_its_header(size, cause):
    header = b"IHDR" + struct.pack(">II5B", *size, 8, 0, 0, 0, 0)
    chunks = b"\0\0\0\x0d" + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\x09IDAT"
    with pytest.raises(edgefq.ImageError, match=cause):
        read_frame(b"\x89PNG\r\n\x1a\n" + chunks)


def test_a_200_megapixel_photo_works(assessor, photo):
    gray = cv2.resize(cv2.cvtColor(photo[:, 240:1680], cv2.COLOR_RGB2GRAY), (16_320, 12_240))
    assert assessor.assess(cv2.imencode(".jpg", gray)[1].tobytes(), kind="photo").acceptable
