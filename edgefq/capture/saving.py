"""Captured fingers as files, for this SDK or for an existing fingerprint system."""

import io
import os
from collections.abc import Collection, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from PIL import Image

from ..enhancer import Enhancer
from ..errors import ArgumentError, NoFingerError, check_choice
from ..fingers.crop import REFERENCE_DPI
from ..matcher import Matcher
from ..records import wsq
from ..records.iso_record import RecordImage, write_record
from ..system.files import encode_image, new_folder, write_atomically
from .captured import CapturedFinger

Form = Literal["crop", "template", "png", "wsq", "iso"]
PRINT_FORMS = frozenset({"png", "wsq", "iso"})  # which another system will enrol


def save_fingers(
    folder: str | os.PathLike[str],
    fingers: Sequence[CapturedFinger],
    forms: Collection[Form],
    matcher: Matcher | None = None,
) -> list[Path]:
    """Fills a new or empty folder, whole or not at all. `matcher` says which model to use."""
    for form in forms:
        check_choice("a form", form, get_args(Form))
    if not fingers or not all(isinstance(each, CapturedFinger) for each in fingers):
        raise ArgumentError("save_fingers takes the `best` of a capture that found some")
    matcher = matcher or Matcher()
    files, records = {}, []
    for number, finger in enumerate(fingers, 1):
        stem = finger.name.value.lower() if finger.name else f"finger_{number}"
        if "crop" in forms:
            files[f"{stem}.crop.png"] = encode_image(finger.crop, ".png")
        if "template" in forms:
            files[f"{stem}.template"] = matcher.template(finger).to_bytes()
        if PRINT_FORMS.intersection(forms):
            _check_exportable(finger, stem)
            ridges = Enhancer(matcher.runtime).enhance(finger)
            records.append(_record_image(finger, ridges))
            if "png" in forms:
                files[f"{stem}.png"] = records[-1].png
            if "wsq" in forms:
                files[f"{stem}.wsq"] = wsq.encode(ridges)
    if "iso" in forms:
        files["fingers.fir"] = write_record(records, datetime.now(timezone.utc))
    with new_folder(Path(folder)) as partial:
        for name, content in files.items():
            write_atomically(partial / name, content)
    return [Path(folder) / name for name in files]


def _check_exportable(finger: CapturedFinger, name: str) -> None:
    if not finger.enrollable:
        raise NoFingerError(
            f"{name} is not clear enough to export: capture it with for_enrolment=True"
        )


def _record_image(finger: CapturedFinger, ridges: np.ndarray) -> RecordImage:
    Image.fromarray(ridges).save(png := io.BytesIO(), "PNG", dpi=(REFERENCE_DPI,) * 2)
    return RecordImage(
        png.getvalue(),
        size=(ridges.shape[1], ridges.shape[0]),
        dpi=REFERENCE_DPI,
        position=finger.name.position if finger.name else 0,
        quality=finger.score,
        contactless=finger.source.kind == "photo",
    )
