"""Which file formats are read, and the decoder that each one goes to."""

from collections.abc import Collection, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

from PIL import ExifTags, Image

from ..errors import check_choice
from ..system.extras import require
from . import large_jpeg
from .arrays import check_size

Formats = Collection[str] | None  # by Pillow's names and `_OWN_FORMATS`; None allows all

UPLOAD_FORMATS = ("JPEG", "PNG", "WEBP", "WSQ", "ISO", "ANSI")
RECORD_CODECS = ("JPEG", "JPEG2000", "PNG", "WSQ")  # what a fingerprint record may hold

_COMMON_PLUGINS = {"JPEG": "Jpeg", "PNG": "Png", "BMP": "Bmp", "TIFF": "Tiff", "WEBP": "WebP"}
# Pillow hands these to another program, or only recognises them. HEIF is a host program's.
_NOT_DECODED = {"BUFR", "EPS", "GRIB", "HDF5", "HEIF", "IPTC", "MPEG", "WMF"}
_OWN_FORMATS = ("ANSI", "HEIC", "ISO", "WSQ")
_RECORD_SUFFIXES = {".an2", ".an2k", ".ebts", ".eft", ".fir", ".iso", ".nist", ".nst"}
_OWN_SUFFIXES = {".heic", ".heif", ".hif", ".mpo", ".wsq", *_RECORD_SUFFIXES}
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_RAW_STARTS = (b"IIRO", b"IIRS", b"IIU\0", b"FUJIFILM", b"II*\0\x10\0\0\0CR")
_RAW = "it is a camera's raw file; export it as JPEG, PNG or TIFF"


def has_image_suffix(path: Path) -> bool:
    suffix = path.suffix.lower()
    return suffix in _OWN_SUFFIXES or _is_decoded(Image.registered_extensions().get(suffix))


def checked_formats(names: Collection[str]) -> tuple[str, ...]:
    """Names as a person typed them, for `read_frame`."""
    known = sorted({*_OWN_FORMATS, *(name for name, _, _ in _pillow_openers())})
    for name in names:
        check_choice("a format", name.upper(), known)
    return tuple(name.upper() for name in names)


def check_allowed(name: str, formats: Formats) -> None:
    if formats is not None and name not in formats:
        raise ValueError(f"it is {name}, which is not one of {', '.join(formats)}")


def open_picture(file: BinaryIO, most_pixels: int, formats: Formats = None) -> Image.Image:
    """Not `Image.open`: its limit on size is below a phone's, and the whole program shares it."""
    start = file.read(32).ljust(32, b" ")  # some tests of a signature fail on less
    file.seek(0)
    if start.startswith(_RAW_STARTS) or start[4:12] == b"ftypcrx ":
        raise ValueError(_RAW)
    if start[4:8] == b"ftyp" and start[8:12] in _HEIC_BRANDS and b"avif" not in start:
        check_allowed("HEIC", formats)
        heic = require("pillow_heif", extra="heic").open_heif(file)
        check_size(heic.size[0], heic.size[1], most_pixels)
        return heic.to_pillow()
    if start.startswith(large_jpeg.SIGNATURE):
        check_allowed("JPEG", formats)
        if large := large_jpeg.open_if_large(file, most_pixels):
            return large
    picture = _pillow_picture(file, start, formats)
    check_size(*picture.size, most_pixels)
    if picture.format == "TIFF" and _is_preview(picture.getexif()):
        raise ValueError(_RAW)
    return picture


def _pillow_picture(file: BinaryIO, start: bytes, formats: Formats) -> Image.Image:
    faults: list[Exception] = []
    for name, factory, accept in _pillow_openers():
        if accept and accept(start) is not True:
            continue
        try:
            check_allowed(name, formats)
            file.seek(0)
            return factory(file, "")
        except (SyntaxError, ValueError, OSError) as error:  # a short signature can mislead
            faults += [error] if accept else []
    if faults:
        raise faults[0]
    raise ValueError(f"it is not one of {', '.join(formats or ['the known image formats'])}")


def _pillow_openers() -> Iterator[tuple[str, Any, Any]]:
    """The common ones come first, since importing all of them takes longer than assessing."""
    for name, plugin in _COMMON_PLUGINS.items():
        import_module(f"PIL.{plugin}ImagePlugin")
        yield name, *Image.OPEN[name]
    Image.init()
    for name, opener in list(Image.OPEN.items()):
        if name not in _COMMON_PLUGINS and _is_decoded(name):
            yield name, *opener


def _is_decoded(name: str | None) -> bool:
    return name in Image.OPEN and name not in _NOT_DECODED


def _is_preview(tags: Image.Exif) -> bool:
    """Most raw files are TIFFs that begin with a thumbnail, which is all that Pillow would read."""
    return ExifTags.Base.DNGVersion in tags or bool(tags.get(ExifTags.Base.NewSubfileType, 0) & 1)
