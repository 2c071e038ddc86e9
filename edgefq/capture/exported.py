"""A finger's picture for another system, which says how it was made."""

from typing import Literal

from ..enhancer import Enhancer
from ..fingers.crop import Crop
from ..fingers.names import FingerName
from ..fingers.prints import PrintCrop
from ..images import RecordImage
from ..records import codes
from ..records.provenance import EXPORT_DPI, PHOTO_CROP, Codec, Provenance, encode
from ..records.stored_image import StoredImage
from ..results import Finger

Pixels = Literal["auto", "redrawn", "grey"]  # auto redraws a photo, and not a contact print


class ExportedPrint:
    """The way round that a print is, at 500 dpi."""

    def __init__(
        self, finger: Finger, name: FingerName | None, pixels: Pixels, enhancer: Enhancer
    ) -> None:
        crop = finger.source
        redraws = pixels == "redrawn" or (pixels == "auto" and crop.kind == "photo")
        if not redraws:
            self._gray = enhancer.flatten(finger)
        elif crop.kind == "photo":
            self._gray = enhancer.enhance(finger)
        else:  # cut out first, since a print is redrawn in its place
            self._gray = enhancer.enhance(enhancer.flatten(finger), kind="contact")
        self._comment = provenance_of(crop, redraws).comment
        self._position = name.position if name else codes.UNKNOWN_FINGER
        self._impression, self._score = _impression(crop), finger.score
        self._stored: dict[Codec, StoredImage] = {}

    def stored(self, codec: Codec) -> StoredImage:
        if codec not in self._stored:
            self._stored[codec] = StoredImage(
                encode(self._gray, codec, self._comment),
                codec,
                (self._gray.shape[1], len(self._gray)),
                self._position,
                self._impression,
                (EXPORT_DPI, EXPORT_DPI),
                quality=self._score,
                comment=self._comment,
            )
        return self._stored[codec]


def crop_png(finger: Finger) -> bytes:
    comment = PHOTO_CROP if finger.source.tip else provenance_of(finger.source, False).comment
    return encode(finger.crop, "png", comment, dpi=None)


def provenance_of(crop: Crop, redraws: bool) -> Provenance:
    """What a record said of the finger stays true of it."""
    if source := _source(crop):
        return Provenance(source.contactless, redraws or source.redrawn)
    return Provenance(crop.kind == "photo", redraws)


def _source(crop: Crop) -> RecordImage | None:
    return crop.scan.source if isinstance(crop, PrintCrop) and crop.scan else None


def _impression(crop: Crop) -> int:
    """One of the codes that every edition of both standards has, and that MOSIP takes."""
    if provenance_of(crop, False).contactless:
        return codes.CONTACTLESS_PLAIN
    if not (source := _source(crop)):
        return codes.UNKNOWN_IMPRESSION
    if source.rolled:
        return codes.ROLLED
    return codes.PLAIN if source.impression in codes.ALL_PLAIN else codes.UNKNOWN_IMPRESSION
