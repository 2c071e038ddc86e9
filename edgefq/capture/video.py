"""Frames from a camera, a stream or a file, and annotated frames to a file, through OpenCV."""

import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import cv2
import numpy as np

from ..errors import ArgumentError, ImageError
from ..system.outputs import Output
from .gstreamer import is_pipeline, pipeline_video

TimedFrame = tuple[float, np.ndarray]  # seconds, and BGR

_PATIENCE = 5  # seconds without a frame
_RATE = 30
_CODECS = {".mp4": "mp4v", ".avi": "MJPG"}


def video_frames(source: str, size: tuple[int, int]) -> Generator[TimedFrame, None, None]:
    """`size` is asked of a camera, which gives the nearest that it has."""
    if is_pipeline(source):
        return _pipeline_frames(source)
    if source.isdecimal():
        video, name = cv2.VideoCapture(int(source)), f"camera {source}"
        video.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))  # USB 2 is too slow for raw
        video.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
        video.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
    elif "://" in source:
        limits = (cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, cv2.CAP_PROP_READ_TIMEOUT_MSEC)
        settings = [value for limit in limits for value in (limit, 1000 * _PATIENCE)]
        video = cv2.VideoCapture(source, cv2.CAP_FFMPEG, settings)
        name = f"the stream from {urlsplit(source).netloc.rpartition('@')[2]}"  # without a password
    else:
        video, name = cv2.VideoCapture(str(Path(source).resolve(strict=True))), source
    if not video.isOpened():
        raise ImageError(f"cannot open {name} as a source of video")
    is_file = name is source and Path(source).is_file()
    return _every_frame(video, name) if is_file else _newest_frames(video, name)


def _pipeline_frames(pipeline: str) -> Generator[TimedFrame, None, None]:
    with pipeline_video(pipeline) as video:
        yield from _newest_frames(video, "the GStreamer pipeline")


def _every_frame(video: cv2.VideoCapture, name: str) -> Generator[TimedFrame, None, None]:
    seconds = -1.0
    try:
        for number in count():
            read, frame = video.read()
            if not read and not number:
                raise ImageError(f"{name} has no frame that can be read")
            if not read:
                return
            stamp = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            yield (seconds := stamp if stamp > seconds else seconds + 1 / _RATE), frame
    finally:
        video.release()


def _newest_frames(video: cv2.VideoCapture, name: str) -> Generator[TimedFrame, None, None]:
    """A thread reads all the time, so that a slow consumer skips frames instead of lagging."""
    changed, stopped = threading.Condition(), threading.Event()
    newest: list[TimedFrame] = []

    def read_on() -> None:
        while not stopped.is_set():
            read, frame = video.read()
            with changed:
                if read:
                    newest[:] = [(time.monotonic(), frame)]
                else:
                    stopped.set()
                changed.notify()
        video.release()

    (reader := threading.Thread(target=read_on, daemon=True)).start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: newest or stopped.is_set(), _PATIENCE)
                if not newest:
                    raise ImageError(f"{name} has stopped sending frames")
                timed = newest.pop()
            yield timed
    finally:
        stopped.set()
        reader.join(_PATIENCE)


@contextmanager
def video_writer(output: Output) -> Iterator[Callable[[float, np.ndarray], None]]:
    """Takes seconds and RGB. Frames are repeated or left out to keep real time."""
    path = output.path
    if path.suffix.lower() not in _CODECS:
        raise ArgumentError(f"cannot write {path}: end its name with {' or '.join(_CODECS)}")
    writer, start, written, size = cv2.VideoWriter(), 0.0, 0, (0, 0)

    def write(seconds: float, rgb: np.ndarray) -> None:
        nonlocal start, written, size
        if not written:
            start, size = seconds, (rgb.shape[1], rgb.shape[0])
            codec = cv2.VideoWriter.fourcc(*_CODECS[path.suffix.lower()])
            if not writer.open(str(partial), codec, _RATE, size):
                raise ImageError(f"this build of OpenCV cannot write {path}")
        bgr = cv2.cvtColor(cv2.resize(rgb, size), cv2.COLOR_RGB2BGR)
        while written <= round((seconds - start) * _RATE):
            writer.write(bgr)
            written += 1

    with output.writing() as partial:
        try:
            yield write
        finally:
            writer.release()
        if _frames_in(partial) != written:  # the writer does not report its faults
            raise ImageError(f"{path} came out incomplete and is not kept: is the disk full?")


def _frames_in(path: Path) -> int:
    undecoded = [cv2.CAP_PROP_FORMAT, -1]
    video = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, undecoded)
    try:
        return sum(iter(video.grab, False))
    finally:
        video.release()
