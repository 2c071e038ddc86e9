import io
import struct
import subprocess
import sys
import zlib
from contextlib import suppress
from datetime import datetime

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFile, ImageOps

import edgefq
from edgefq.images import read_frame
from edgefq.images.formats import UPLOAD_FORMATS
from edgefq.records import iso_record, wsq
from edgefq.records.stored_image import StoredImage


def encoded(picture, form, **options):
    data = io.BytesIO()
    if form == "WSQ":
        return wsq.encode(np.asarray(picture))
    if form == "HEIC":
        pytest.importorskip("pillow_heif").from_pillow(picture.convert("RGB")).save(data, **options)
    else:
        picture.save(data, form, **options)
    return data.getvalue()


@pytest.mark.parametrize("form", ["PNG", "BMP", "TIFF", "PPM", "JPEG2000", "GIF", "TGA", "PCX"])
def test_lossless_formats_give_the_same_pixels_whatever_the_name(contact, form, tmp_path):
    (path := tmp_path / "Größe 指.JPG").write_bytes(encoded(Image.fromarray(contact), form))
    assert np.array_equal(read_frame(path).gray(), contact)


@pytest.mark.parametrize("form", ["WSQ", "HEIC", "AVIF"])
def test_lossy_formats_are_read(contact, form):
    frame = read_frame(encoded(Image.fromarray(contact), form, quality=90))
    assert np.abs(frame.gray().astype(int) - contact).mean() < 6


def test_reading_heic_leaves_the_programs_own_opener_alone(contact):
    program = """
import sys
from PIL import Image
from edgefq.images import read_frame
Image.register_open("HEIF", print)
read_frame(sys.stdin.buffer.read())
assert Image.OPEN["HEIF"] == (print, None) and ".heic" not in Image.EXTENSION
"""
    heic = encoded(Image.fromarray(contact[:64, :64]), "HEIC")
    subprocess.run([sys.executable, "-c", program], input=heic, check=True)


def test_heic_without_its_extra_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(edgefq.ImageError, match=r"pip install '.\[heic\]'"):
        read_frame(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")


@pytest.mark.parametrize("form", ["TIFF", "GIF", "AVIF", "HEIC", "TGA"])
def test_a_format_that_is_not_allowed_is_refused_even_inside_a_record(contact, form):
    data = encoded(Image.fromarray(contact[:64, :64]), form)
    inside = StoredImage(data, "png", (64, 64), dpi=(500, 500))
    for upload in (data, iso_record.write_record([inside], datetime(2020, 1, 1))):
        with pytest.raises(edgefq.ImageError, match="not one of JPEG"):
            read_frame(upload, formats=UPLOAD_FORMATS)
    assert read_frame(data, formats=[form]).size == (64, 64)


def test_a_raw_file_is_not_taken_for_its_thumbnail_and_postscript_is_not_run(contact):
    picture = Image.fromarray(contact)
    for tags in ({254: 1}, {50706: b"\1\4\0\0"}):
        with pytest.raises(edgefq.ImageError, match="raw file"):
            read_frame(encoded(picture, "TIFF", tiffinfo=tags))
    with pytest.raises(edgefq.ImageError, match="not one of"):
        read_frame(encoded(picture, "EPS"))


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
@pytest.mark.parametrize("suffix", [".png", ".tif", ".pnm", ".jp2"])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_deep_images_are_scaled_to_eight_bits_despite_bad_pixels(photo, bits, suffix, channels):
    clean = photo[400:500, 900:1000, : min(channels, 3)].copy()
    deep = clean.astype(np.uint16) << (bits - 8)
    clean[5, 5] = clean[50:60, 50:60] = 255
    deep[5, 5], deep[50:60, 50:60] = 65300, 65535
    assert np.array_equal(read_frame(deep, "rgb").plane.pixels, clean.squeeze())
    deep = deep[..., ::-1]
    if channels == 4 and suffix != ".pnm":
        deep = np.dstack([deep, np.full(deep.shape[:2], 65535, np.uint16)])
    lossless = [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000] * (suffix == ".jp2")
    data = cv2.imencode(suffix, deep, lossless)[1].tobytes()
    assert np.array_equal(read_frame(data).plane.pixels, clean.squeeze())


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
    centres = [each.fingers[0].source.pose.centre for each in (result, whole)]
    assert centres[0] == pytest.approx(centres[1], abs=60)


@pytest.mark.parametrize(
    "form", ["JPEG", "PNG", "BMP", "TIFF", "PPM", "WEBP", "JPEG2000", "WSQ", "GIF", "AVIF", "HEIC"]
)
def test_a_truncated_file_is_refused_and_a_damaged_one_crashes_nothing(contact, form):
    data = encoded(Image.fromarray(contact), form)
    with pytest.raises(edgefq.ImageError):
        read_frame(data[: len(data) * 4 // 5])
    rng = np.random.default_rng(0)
    for _ in range(20):
        damaged = np.frombuffer(data, np.uint8).copy()
        damaged[rng.integers(4, rng.choice([700, len(data)]), 3)] = rng.integers(256, size=3)
        with suppress(edgefq.ImageError):
            read_frame(damaged.tobytes(), most_pixels=10**6)


@pytest.mark.parametrize("form", ["JPEG", "PNG", "HEIC"])
def test_truncation_is_refused_whatever_the_program_tells_pillow(contact, form, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    with pytest.raises(edgefq.ImageError, match=r"truncated|end of file"):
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
