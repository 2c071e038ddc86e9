import json
import resource
import shutil
import signal
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import cv2
import numpy as np
import pytest
from PIL import Image

import edgefq
from edgefq.capture.video import video_frames, video_writer
from edgefq.system.outputs import Output


def test_a_video_is_captured_annotated_and_saved(edgefq_command, video, matcher, contact, tmp_path):
    everything = ("--save", "crop,template,png", "--save", "wsq,iso")
    done = edgefq_command(
        "capture", video, "--out", "out", "--video", "seen.mp4", "--json", *everything, cwd=tmp_path
    )
    assert done.returncode == 0 and "Hold still" in done.stderr, done.stderr
    assert len(json.loads(done.stdout)["files"]) == 5
    out, enrolled = tmp_path / "out", matcher.template(contact)
    templates = [
        matcher.template(out / name) for name in ("finger_1.png", "finger_1.wsq", "fingers.fir")
    ]
    templates.append(edgefq.Template.from_bytes((out / "finger_1.template").read_bytes()))
    assert all(matcher.compare(enrolled, each).is_match for each in templates)
    with Image.open(out / "finger_1.png") as saved:
        assert round(saved.info["dpi"][0]) == 500
    assert {path.stat().st_mode & 0o777 for path in [*out.iterdir(), tmp_path / "seen.mp4"]} == {
        0o600
    }
    assert 30 < sum(1 for _ in video_frames(str(tmp_path / "seen.mp4"), (0, 0))) < 90
    assert "not empty" in edgefq_command("capture", video, "--out", out).stderr


def test_a_capture_that_times_out_saves_nothing(edgefq_command, video, tmp_path):
    done = edgefq_command("capture", video, "--timeout", 0.3, "--out", tmp_path / "out")
    assert done.returncode == 1 and "Timed out" in done.stdout and not list(tmp_path.iterdir())
    assert "is an input" in edgefq_command("capture", video, "--video", video).stderr


class PhoneStream(BaseHTTPRequestHandler):
    """Sends frames that count up in grey, and then hangs up."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        for level in range(100):
            jpeg = cv2.imencode(".jpg", np.full((120, 160), 2 * level, np.uint8))[1].tobytes()
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            self.wfile.write(head.encode() + jpeg + b"\r\n")
            time.sleep(0.01)


def test_a_stream_drops_stale_frames_and_its_end_is_reported():
    with HTTPServer(("127.0.0.1", 0), PhoneStream) as phone:
        threading.Thread(target=phone.handle_request, daemon=True).start()
        levels = []
        with pytest.raises(edgefq.ImageError, match="stopped sending") as ending:
            for _, frame in video_frames(
                f"http://me:secret@127.0.0.1:{phone.server_port}/video", (0, 0)
            ):
                levels.append(frame.mean())
                time.sleep(0.2)
    assert len(levels) < 30 and levels[-1] > 190 and "secret" not in str(ending.value)


@pytest.mark.parametrize("name", ["seen.mp4", "seen.avi"])
@pytest.mark.parametrize("room", [0.5, 0.999])
def test_a_video_that_does_not_fit_is_an_error_and_is_not_kept(photo, tmp_path, name, room):
    def record():
        with video_writer(Output(tmp_path / name, "0" * 24)) as write:
            for number in range(20):
                write(number / 30, photo[400 + 9 * number :, 800:1120][:240])

    record()
    whole = (tmp_path / name).read_bytes()
    assert sum(1 for _ in video_frames(str(tmp_path / name), (0, 0))) == 20
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(room * len(whole)), limits[1]))
    try:
        with pytest.raises((edgefq.ImageError, OSError)):
            record()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [whole]


@pytest.mark.skipif(not shutil.which("gst-launch-1.0"), reason="needs GStreamer's tools")
@pytest.mark.parametrize(
    "ending", ["", " ! videoconvert ! video/x-raw, format=BGR ! appsink drop=1"]
)
def test_a_gstreamer_pipeline_is_a_camera(ending):
    source = "videotestsrc is-live=true pattern=solid-color foreground-color=0xffc87850"
    frames = video_frames(f"{source} ! video/x-raw, width=(int)1280, height=720{ending}", (0, 0))
    (first, _), (second, frame) = next(frames), next(frames)
    frames.close()
    assert second > first and frame.shape == (720, 1280, 3)
    assert frame.mean((0, 1)) == pytest.approx((0x50, 0x78, 0xC8), abs=4)
    with pytest.raises(edgefq.ImageError, match="GStreamer pipeline gave no frame"):
        next(video_frames("nosuchsrc ! appsink", (0, 0)))
