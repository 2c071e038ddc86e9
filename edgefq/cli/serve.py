"""`edgefq serve`"""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from ..assessor import Assessor
from ..gallery import Gallery
from ..system.extras import require
from . import options
from .keys import read_key
from .texts import read_texts


def serve(
    gallery: Annotated[
        str | None, typer.Option(help="Enrol in and identify from this one.")
    ] = None,
    fingers: options.FingersOption = 1,
    hand: options.HandOption = None,
    host: Annotated[str, typer.Option(help="Any but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    token_file: Annotated[Path | None, typer.Option(help="A text file with the token.")] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(help="A name by which clients reach it. Repeatable.")
    ] = None,
    allow_format: Annotated[
        list[str] | None, typer.Option(help="Another format to take, such as TIFF. Repeatable.")
    ] = None,
    tls: Annotated[
        tuple[Path, Path] | None, typer.Option(metavar="CERT KEY", help="Serve HTTPS.")
    ] = None,
    key_file: options.KeyFileOption = None,
    texts: options.TextsOption = None,
    model: options.ModelOption = None,
    backend: options.BackendOption = "auto",
    precision: options.PrecisionOption = "auto",
    threads: options.ThreadsOption = None,
) -> None:
    """Serve a capture page for a browser's camera, and an HTTP API."""
    server = require("edgefq.server.running", extra="serve")
    guard = server.Guard.for_address(host, read_key(token_file), allow_host or [])
    words = read_texts(texts, list(server.TEXTS))
    assessor = Assessor(model, backend=backend, precision=precision, threads=threads)
    with (
        Gallery(gallery, key=read_key(key_file), model=model)
        if gallery
        else nullcontext() as opened
    ):
        kiosk = server.Kiosk(assessor, opened, fingers, hand, words, allow_format or [])
        server.run(server.make_app(kiosk, guard), host, port, tls)
