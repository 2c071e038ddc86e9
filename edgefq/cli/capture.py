"""`edgefq capture`"""

import json
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from ..assessor import Assessor
from ..capture import Capture, CaptureState, save_fingers
from ..capture.capture import TEXTS
from ..capture.saving import Form, check_named
from ..capture.video import video_frames, video_writer
from ..errors import ArgumentError
from ..fingers.names import finger_names
from ..images.frame import Frame
from ..matcher import Matcher
from ..reports.overlay import draw_overlay
from ..system.files import check_empty
from ..system.outputs import Output, content_origin
from . import options
from .forms import FORMS_HELP, NamesOption, PixelsOption, parsed_forms
from .texts import read_texts
from .veto import load_veto


def capture(
    source: Annotated[
        str, typer.Argument(help="A camera's number, a video file, a URL or a GStreamer pipeline.")
    ],
    fingers: options.FingersOption = 1,
    hand: options.HandOption = None,
    out: Annotated[Path | None, typer.Option(help="Save the capture in this new folder.")] = None,
    save: Annotated[
        list[str] | None, typer.Option(help=f"{FORMS_HELP} By default the first three.")
    ] = None,
    pixels: PixelsOption = "auto",
    names: NamesOption = None,
    video: Annotated[
        Path | None, typer.Option(help="Record the frames and hints as .mp4 or .avi.")
    ] = None,
    overwrite: options.OverwriteOption = False,
    timeout: Annotated[float, typer.Option(min=0, help="Seconds before giving up.")] = 30,
    size: Annotated[
        tuple[int, int], typer.Option(help="The width and height to request from a camera.")
    ] = (1920, 1080),
    mirrored: options.MirroredOption = False,
    kind: options.CaptureKindOption = "photo",
    threshold: options.ThresholdOption = None,
    veto: options.VetoOption = None,
    texts: options.TextsOption = None,
    as_json: options.JsonOption = False,
    model: options.ModelOption = None,
    backend: options.BackendOption = "auto",
    precision: options.PrecisionOption = "auto",
    threads: options.ThreadsOption = None,
) -> None:
    """Guide a person and take the best frame. Exits with 0 if captured, 1 if not, 2 on an error."""
    forms = _forms(save, out)
    if names and len(names) != fingers:
        raise ArgumentError(f"give --finger for each of the {fingers} fingers, or for none")
    check_named(forms, names or finger_names(fingers, hand, mirrored))
    if recording := video and Output(video, content_origin("capture", Path(source)), overwrite):
        recording.check([Path(source)])
        if out and out.resolve() in recording.path.resolve().parents:
            raise ArgumentError("--video must lie outside --out, which is written all at once")
    assessor = Assessor(
        model, backend=backend, precision=precision, threads=threads, threshold=threshold
    )
    session = Capture(
        assessor,
        fingers,
        hand=hand,
        timeout=timeout,
        texts=read_texts(texts, list(TEXTS)),
        kind=kind,
        for_enrolment=out is not None,
        veto=load_veto(veto),
    )

    with ExitStack() as stack:
        write = stack.enter_context(video_writer(recording)) if recording else None
        shown = None
        for seconds, frame in stack.enter_context(closing(video_frames(source, size))):
            state = session.update(frame, color="bgr", mirrored=mirrored, timestamp=seconds)
            if not state.ended and state.text != shown:
                print(shown := state.text, file=sys.stderr)
            if write:
                write(seconds, draw_overlay(Frame.of(frame, "bgr"), state.assessment, state.text))
            if state.ended:
                break
        saved = []
        if out and state.done:  # before the video is finished, which may fail
            matcher = Matcher(assessor.runtime)
            saved = save_fingers(
                out, state.best, forms, matcher, pixels=pixels, names=names or None
            )
    if as_json:
        print(json.dumps(state.to_dict() | {"files": [str(path) for path in saved]}))
    else:
        print(_summary(state), *saved, sep="\n")
    raise typer.Exit(0 if state.done else 1)


def _forms(save: list[str] | None, out: Path | None) -> list[Form]:
    """Checked before anyone is asked to hold up a hand."""
    if save and not out:
        raise ArgumentError("--save needs --out, the folder to save in")
    if out:
        check_empty(out)
    return parsed_forms(save or ["crop,template,png"])


def _summary(state: CaptureState) -> str:
    scores = ", ".join(
        f"{f.name.value.lower()} {f.score}" if f.name else str(f.score) for f in state.best
    )
    if state.done:
        return f"Captured: {scores}"
    if state.vetoed:
        return state.text
    ending = "Timed out" if state.timed_out else "The video ended"
    return f"{ending} with no capture: {state.text}" + (
        f" (best so far: {scores})" if scores else ""
    )
