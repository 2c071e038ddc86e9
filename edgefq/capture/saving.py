"""Fingers as files, for this SDK or for an existing fingerprint system."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal, get_args

from ..enhancer import Enhancer
from ..errors import ArgumentError, PoorFingerError, check_choice
from ..fingers.names import FingerName
from ..matcher import Matcher
from ..records import ansi_writing, iso_record
from ..records.provenance import Codec
from ..results import Finger
from ..system.files import check_empty, new_folder, write_atomically
from .exported import ExportedPrint, Pixels, crop_png

Form = Literal["crop", "template", "png", "wsq", "iso", "mosip", "mosip-wsq", "ansi", "ansi-jp2"]
PRINT_FORMS = frozenset(get_args(Form)) - {"crop", "template"}  # which another system will enrol

_PICTURES: dict[Form, Codec] = {"png": "png", "wsq": "wsq"}
_MOSIP: dict[Form, tuple[str, Codec]] = {"mosip": ("iso", "jp2"), "mosip-wsq": ("wsq.iso", "wsq")}
_ANSI: dict[Form, tuple[str, Codec]] = {"ansi": ("an2", "wsq"), "ansi-jp2": ("jp2.an2", "jp2")}
_MOST_FINGERS = 16  # as many views of one finger as ISO 19794-4 numbers


def save_fingers(
    folder: str | os.PathLike[str],
    fingers: Sequence[Finger],
    forms: Collection[Form],
    matcher: Matcher | None = None,
    *,
    pixels: Pixels = "auto",
    names: Sequence[FingerName] | None = None,
    ansi_fields: Mapping[str, str] | None = None,
    allow_poor: bool = False,
) -> list[Path]:
    """Fills a new or empty folder, whole or not at all, with one person's fingers.

    They are a capture's `best` or an assessment's `fingers`. `matcher` says which model to use.
    """
    for form in forms:
        check_choice("a form", form, get_args(Form))
    check_choice("pixels", pixels, get_args(Pixels))
    fields = ansi_writing.checked_fields(ansi_fields or {})
    named = _checked_names(fingers, names)
    check_named(forms, named)
    check_empty(Path(folder))
    matcher = matcher or Matcher()
    files, prints, now = {}, [], datetime.now().astimezone()
    for index, (finger, name, stem) in enumerate(zip(fingers, named, _stems(named), strict=True)):
        if "crop" in forms:
            files[f"{stem}.crop.png"] = crop_png(finger)
        if "template" in forms:
            files[f"{stem}.template"] = matcher.template(finger).named(name).to_bytes()
        if PRINT_FORMS.intersection(forms):
            if not (finger.enrollable or allow_poor):
                raise _too_poor(finger, stem, index)
            prints.append(ExportedPrint(finger, name, pixels, Enhancer(matcher.runtime)))
            files |= {f"{stem}.{end}": data for end, data in _own_files(prints[-1], forms, now)}
    if "iso" in forms:
        files["fingers.fir"] = iso_record.write_record([x.stored("png") for x in prints], now)
    for suffix, codec in (_ANSI[form] for form in forms if form in _ANSI):
        images = [each.stored(codec) for each in prints]
        files[f"fingers.{suffix}"] = ansi_writing.write_record(images, now, fields)
    with new_folder(Path(folder)) as partial:
        for file, content in files.items():
            write_atomically(partial / file, content)
    return [Path(folder) / file for file in files]


def check_named(forms: Collection[Form], names: Sequence[FingerName | None]) -> None:
    if "mosip" in forms and not all(names):
        raise ArgumentError(
            "MOSIP registers only fingers with names: name each finger, or name the hand if four "
            "fingers or two thumbs are shown"
        )


def _checked_names(
    fingers: Sequence[Finger], names: Sequence[FingerName] | None
) -> Sequence[FingerName | None]:
    if not (isinstance(fingers, Sequence) and all(isinstance(x, Finger) for x in fingers)):
        raise ArgumentError("save_fingers takes a capture's `best` or an assessment's `fingers`")
    if not 1 <= len(fingers) <= _MOST_FINGERS:
        raise ArgumentError(f"save_fingers takes 1 to {_MOST_FINGERS} fingers, not {len(fingers)}")
    if names is None:
        return [finger.name for finger in fingers]
    if len(names) != len(fingers) or not all(isinstance(name, FingerName) for name in names):
        raise ArgumentError(f"give a FingerName for each of the {len(fingers)} fingers, or none")
    return names


def _stems(names: Sequence[FingerName | None]) -> Iterator[str]:
    seen = Counter[FingerName]()
    for number, name in enumerate(names, 1):
        if name:
            seen[name] += 1
            yield name.value.lower() + f"_{seen[name]}" * (seen[name] > 1)
        else:
            yield f"finger_{number}"


def _own_files(
    picture: ExportedPrint, forms: Collection[Form], now: datetime
) -> Iterator[tuple[str, bytes]]:
    """The suffix and content of each file that holds only this finger."""
    for form in forms:
        if form in _PICTURES:
            yield form, picture.stored(_PICTURES[form]).data
        elif form in _MOSIP:
            suffix, codec = _MOSIP[form]
            yield suffix, iso_record.write_record([picture.stored(codec)], now)


def _too_poor(finger: Finger, stem: str, index: int) -> PoorFingerError:
    advice = "".join(f". {hint.text}" for hint in finger.enrolment_feedback)
    message = f"{stem} is not clear enough to export: it scores {finger.score}{advice}"
    return PoorFingerError(message, index, finger.enrolment_feedback)
