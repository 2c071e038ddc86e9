"""A GStreamer pipeline, as a Jetson's CSI camera needs. It runs in GStreamer's own launcher,
since the OpenCV that pip installs is built without GStreamer."""

import os
import re
import select
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import cv2

from ..errors import ArgumentError, ImageError

_LAUNCHER = "gst-launch-1.0"
# YUV4MPEG has no field for the colour matrix, and its readers take BT.601.
_TO_A_PIPE = "! videoconvert ! video/x-raw,format=I420,colorimetry=bt601 ! y4menc ! fdsink"
_SECONDS_TO_START, _SECONDS_TO_STOP = 20, 2


def is_pipeline(source: str) -> bool:
    return bool(re.match(r"\s*\w+(\s[^!]*)?!", source)) and not os.path.exists(source)  # noqa: PTH110


@contextmanager
def pipeline_video(pipeline: str) -> Iterator[cv2.VideoCapture]:
    if not (launcher := shutil.which(_LAUNCHER)):
        raise ImageError(f"a GStreamer pipeline needs {_LAUNCHER}: install gstreamer1.0-tools")
    try:  # programs that use OpenCV end theirs with an appsink
        elements = shlex.split(re.sub(r"!\s*appsink\b[^!]*$", "", pipeline))
    except ValueError as error:
        raise ArgumentError(f"cannot read the GStreamer pipeline: {error}") from None
    reading, writing = os.pipe()
    sink = [*_TO_A_PIPE.split(), f"fd={writing}", "sync=false"]
    with os.fdopen(reading, "rb"):
        with os.fdopen(writing, "wb"):  # NVIDIA's elements print to the standard output
            process = subprocess.Popen(
                [launcher, "--quiet", *elements, *sink],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[writing],
            )
        try:
            video = cv2.VideoCapture()
            started = select.select([reading], [], [], _SECONDS_TO_START)[0]
            if not (started and video.open(f"pipe:{reading}", cv2.CAP_FFMPEG)):
                raise ImageError("the GStreamer pipeline gave no frame")
            yield video
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_STOP)
            process.kill()
            process.wait()
