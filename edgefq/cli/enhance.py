"""`edgefq enhance`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..enhancer import Enhancer
from ..errors import ArgumentError, Error
from ..images.formats import has_image_suffix
from ..runtime.threads import map_ahead
from ..system.files import check_output, write_image
from . import options
from .paths import ENHANCED_SUFFIX, input_files, output_paths
from .terminal import with_progress


def enhance(
    paths: options.PathsArgument,
    out: Annotated[
        Path, typer.Option("--out", "-o", help="A folder, or for one image a file such as out.png.")
    ],
    kind: options.KindOption = "auto",
    dpi: options.DpiOption = None,
    model: options.ModelOption = None,
    backend: options.BackendOption = "auto",
    precision: options.PrecisionOption = "auto",
    threads: options.ThreadsOption = None,
) -> None:
    """Write clean ridges, dark on white. Exits with 1 if an image had to be left out."""
    files = input_files(paths, made=ENHANCED_SUFFIX)
    if not has_image_suffix(out) or out.is_dir():
        targets = output_paths(files, out, ENHANCED_SUFFIX)
    elif len(files) > 1:
        raise ArgumentError(f"{out} is one file, and there are {len(files)} images: name a folder")
    else:
        check_output(out, files)
        targets = {files[0]: out}

    enhancer = Enhancer(model, backend=backend, precision=precision, threads=threads)

    def write(file: Path) -> Error | None:
        try:
            write_image(targets[file], enhancer.enhance(file, kind=kind, dpi=dpi))
        except ArgumentError:
            raise
        except Error as error:
            return error
        return None

    failed, errors = False, map_ahead(write, files, enhancer.threads)
    for file, error in zip(with_progress(files, "Enhancing"), errors, strict=True):
        if error:
            print(f"edgefq: skipped {file}: {error}", file=sys.stderr)
            failed = True
    raise typer.Exit(1 if failed else 0)
