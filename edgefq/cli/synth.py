"""`edgefq synth`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ..system.extras import require
from . import options


def synth(
    out: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    kind: Annotated[
        Literal["contact", "photo", "scene"],
        typer.Option(help="Contact prints, photos of one tip, or whole frames with a hand."),
    ] = "scene",
    fingers: Annotated[
        int, typer.Option(min=1, help="How many fingers, or for scenes hands.")
    ] = 10,
    impressions: Annotated[int, typer.Option(min=1, help="How many images of each.")] = 4,
    degradation: Annotated[
        float,
        typer.Option("--degradation", "--harm", min=0, max=1, help="How poor a capture may be."),
    ] = 0.5,
    size: Annotated[
        tuple[int, int], typer.Option(min=128, max=4096, help="A scene's width and height.")
    ] = (1280, 720),
    seed: options.SeedOption = 0,
    device: options.DeviceOption = "auto",
) -> None:
    """Generate labelled prints or photos, with clean ground truth, masks and a manifest."""
    dataset = require("edgefq_training.synth.dataset", extra="synth")
    request = dataset.Request(kind, fingers, impressions, degradation, size[::-1], seed)
    dataset.write_dataset(out, request, device)
    print(f"Wrote {fingers * impressions} images and their manifest to {out}")
