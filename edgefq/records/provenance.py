"""What an exported picture says of how it was made, and the codecs that carry it."""

import io
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image, PngImagePlugin

from . import wsq

EXPORT_DPI = 500
PNG_KEY = "Comment"
# Such a crop is not mirrored as a print is, so it must not be taken for one when it is read.
PHOTO_CROP = "Contactless: cropped from a photo. Not redrawn: real pixels."

Codec = Literal["png", "wsq", "jp2"]  # of records
AnyCodec = Codec | Literal["jpeg", "tiff"]

_SOURCES = {True: "Contactless: made from a photo.", False: "Made from a contact print."}
_PIXELS = {True: "Redrawn: a neural network drew these ridges.", False: "Not redrawn: real pixels."}


class Provenance(NamedTuple):
    contactless: bool
    redrawn: bool

    @property
    def comment(self) -> str:
        """ASCII, and short enough for ANSI/NIST's field."""
        return f"{_SOURCES[self.contactless]} {_PIXELS[self.redrawn]}"

    @staticmethod
    def in_comment(comment: str) -> "Provenance":
        return Provenance(_SOURCES[True] in comment, _PIXELS[True] in comment)


def encode(gray: np.ndarray, codec: AnyCodec, comment: str, dpi: int | None = EXPORT_DPI) -> bytes:
    """All but WSQ and JPEG are lossless."""
    if codec == "wsq":
        return wsq.encode(gray, comment)
    picture, file = Image.fromarray(gray), io.BytesIO()
    if codec == "jp2":
        picture.save(file, "JPEG2000", irreversible=False, comment=comment)
    elif codec == "jpeg":
        picture.save(file, "JPEG", quality=95, comment=comment)
    elif codec == "tiff":
        picture.save(file, "TIFF", compression="tiff_lzw", description=comment)
    else:
        (texts := PngImagePlugin.PngInfo()).add_text(PNG_KEY, comment)
        picture.save(file, "PNG", pnginfo=texts, dpi=dpi and (dpi, dpi), compress_level=3)
    return file.getvalue()
