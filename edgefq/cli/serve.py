"""`edgefq serve`"""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from ..assessor import Assessor
from ..gallery import Gallery
from ..server.settings import Settings
from ..server.texts import TEXTS
from ..system.extras import require
from . import options
from .keys import read_key
from .texts import read_texts
from .veto import load_veto


def serve(
    gallery: Annotated[
        str | None,
        typer.Option(help="A gallery's file or URL, to enrol, verify and identify people."),
    ] = None,
    fingers: options.FingersOption = 1,
    hand: options.HandOption = None,
    kind: options.CaptureKindOption = "photo",
    threshold: options.ThresholdOption = None,
    veto: options.VetoOption = None,
    linger: Annotated[
        float,
        typer.Option(
            min=1, max=600, help="Seconds to keep a finished capture after its visitor has left."
        ),
    ] = Settings.linger,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 8000,
    token_file: Annotated[
        Path | None, typer.Option(help="A text file with the token that clients must send.")
    ] = None,
    operator_token_file: Annotated[
        Path | None,
        typer.Option(help="A text file with the token for listing, erasing and adding to ids."),
    ] = None,
    audit_log: Annotated[
        Path | None, typer.Option(help="Add a line to this file for each use of the gallery.")
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(help="A host name by which clients reach the server. Repeatable."),
    ] = None,
    allow_format: Annotated[
        list[str] | None,
        typer.Option(help="Another image format to accept, such as TIFF. Repeatable."),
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
    tokens = read_key(token_file), read_key(operator_token_file)
    guard = server.Guard.for_address(host, *tokens, allow_host or [])
    words = read_texts(texts, list(TEXTS))
    settings = Settings(fingers, hand, kind, load_veto(veto), linger, words, allow_format or [])
    assessor = Assessor(
        model, backend=backend, precision=precision, threads=threads, threshold=threshold
    )
    with (
        Gallery(
            gallery,
            key=read_key(key_file),
            model=model,
            backend=backend,
            precision=precision,
            threads=threads,
        )
        if gallery
        else nullcontext() as opened
    ):
        kiosk = server.Kiosk(assessor, opened, settings)
        app = server.make_app(kiosk, guard, audit_log and server.AuditLog(audit_log))
        server.run(app, host, port, tls)
