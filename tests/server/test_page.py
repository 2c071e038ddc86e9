"""The page in real Chromium, whose camera plays a generated video."""

import os
import shutil
from pathlib import Path

import cv2
import pytest
from playwright.sync_api import expect, sync_playwright

from edgefq.capture.video import video_frames

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")


def test_a_finger_is_captured_enrolled_and_identified(serving, video, tmp_path):
    jpegs = (
        cv2.imencode(".jpg", frame)[1].tobytes() for _, frame in video_frames(str(video), (0, 0))
    )
    (camera := tmp_path / "camera.mjpeg").write_bytes(b"".join(jpegs))
    flags = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
    screenshots = Path(os.environ.get("EDGEFQ_SCREENSHOTS", tmp_path))
    with serving("--gallery", tmp_path / "people.db") as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=[*flags, f"--use-file-for-fake-video-capture={camera}"],
        )
        page, faults = browser.new_page(viewport={"width": 390, "height": 760}), []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on(
            "request", lambda request: request.url.startswith(url) or faults.append(request.url)
        )
        page.goto(url)
        expect(page.locator("body")).to_have_attribute("data-phase", "guiding", timeout=30_000)
        page.screenshot(path=screenshots / "phone-guiding.png")
        expect(page.get_by_role("heading")).to_have_text("Captured", timeout=30_000)
        page.screenshot(path=screenshots / "phone-captured.png")
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        page.get_by_label("Name or id").fill("<b>Ann</b>")
        page.get_by_role("button", name="Enrol").click()
        expect(page.locator("#detail")).to_have_text("Enrolled")

        page.set_viewport_size({"width": 1920, "height": 1080})
        page.get_by_role("button", name="Start again").click()
        expect(page.get_by_role("heading")).to_have_text("Captured", timeout=30_000)
        page.screenshot(path=screenshots / "kiosk-captured.png")
        page.get_by_role("button", name="Identify").click()
        expect(page.get_by_role("heading")).to_have_text("<b>Ann</b>")
        browser.close()
    assert not faults
