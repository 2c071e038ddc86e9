"""`edgefq enhance`"""

import sys
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer

from ..capture.exported import provenance_of
from ..enhancer import Enhancer
from ..errors import ArgumentError, Error
from ..fingers.hints import Hints
from ..images.formats import has_image_suffix
from ..matching.ridges import crops_to_draw
from ..records.provenance import AnyCodec, Provenance, encode
from ..runtime.threads import map_ahead
from ..system.files import encode_image
from ..system.outputs import Output, content_origin
from . import options
from .paths import ENHANCED_SUFFIX, input_files, outputs_for
from .terminal import with_progress

_CODECS: dict[str, AnyCodec] = {
    ".png": "png",
    ".jp2": "jp2",
    ".jpg": "jpeg",
    ".jpeg": "jpeg",
    ".tif": "tiff",
    ".tiff": "tiff",
}


def enhance(
    paths: options.PathsArgument,
    out: Annotated[
        Path, typer.Option("--out", "-o", help="A folder, or for one image a file such as out.png.")
    ],
    overwrite: options.OverwriteOption = False,
    kind: options.KindOption = "auto",
    dpi: options.DpiOption = None,
    mirrored: options.MirroredOption = False,
    model: options.ModelOption = None,
    backend: options.BackendOption = "auto",
    precision: options.PrecisionOption = "auto",
    threads: options.ThreadsOption = None,
) -> None:
    """Write clean ridges, dark on white. Exits with 1 if an image had to be left out."""
    files = input_files(paths, made=ENHANCED_SUFFIX)
    if not has_image_suffix(out) or out.is_dir():
        targets = outputs_for(files, out, ENHANCED_SUFFIX, overwrite)
    elif len(files) > 1:
        raise ArgumentError(f"{out} is one file, and there are {len(files)} images: name a folder")
    elif not cv2.haveImageWriter(f"image{out.suffix}"):
        raise ArgumentError(f"cannot write {out}: end its name with .png, .jpg or .tif")
    else:
        targets = [Output(out, content_origin(ENHANCED_SUFFIX, files[0]), overwrite)]
        targets[0].check(files)

    enhancer = Enhancer(model, backend=backend, precision=precision, threads=threads)

    def write(number: int) -> Error | None:
        try:
            hints = Hints(kind=kind, dpi=dpi, mirrored=mirrored)
            crops = crops_to_draw(enhancer.runtime, files[number], hints)
            made = max(provenance_of(crop, redraws=True) for crop in crops)
            targets[number].write(_encoded(enhancer.draw(crops), targets[number].path, made))
        except ArgumentError:
            raise
        except Error as error:
            return error
        return None

    failed, errors = False, map_ahead(write, range(len(files)), enhancer.threads)
    for file, error in zip(with_progress(files, "Enhancing"), errors, strict=True):
        if error:
            print(f"edgefq: skipped {file}: {error}", file=sys.stderr)
            failed = True
    raise typer.Exit(1 if failed else 0)


def _encoded(gray: np.ndarray, path: Path, made: Provenance) -> bytes:
    """It says how it was made, in the formats that have a place for that."""
    if codec := _CODECS.get(path.suffix.lower()):
        return encode(gray, codec, made.comment, dpi=None)
    return encode_image(gray, path.suffix)
