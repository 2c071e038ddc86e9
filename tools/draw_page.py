"""Draws the README's picture: the page as it captures a generated hand. Needs the dev extra."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from playwright.sync_api import sync_playwright

from edgefq.system.files import encode_image
from edgefq_training.synth.hands import DIGITS
from edgefq_training.synth.masters import masters
from edgefq_training.synth.scenes import Shot, scenes

PICTURE = Path(__file__).parents[1] / "docs" / "page.jpg"
SEED = 5  # a right hand
WALL = torch.tensor([52.0, 62, 78])[:, None, None]  # plain, so that the outlines stand out
HALF_HELD = "parseFloat(document.getElementById('progress').style.strokeDashoffset) < 0.5"

digits = masters(SEED, DIGITS, torch.device("cpu")).transpose(0, 1)
hand = scenes(SEED, Shot((1080, 1920), "together", 230, degradation=0, tone=6), digits)
rgb = torch.lerp(WALL, hand.rgb[0].float(), hand.hand[0]).byte().permute(1, 2, 0).numpy().copy()
command = [sys.executable, "-m", "edgefq", "serve", "--port=0", "--fingers=4", "--hand=right"]
with (
    tempfile.NamedTemporaryFile(suffix=".mjpeg", buffering=0) as camera,
    subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server,
    sync_playwright() as playwright,
):
    try:
        camera.write(encode_image(rgb, ".jpg"))
        flags = [
            "--disable-background-networking",
            "--use-fake-device-for-media-stream",
            f"--use-file-for-fake-video-capture={camera.name}",
        ]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 960, "height": 660}, permissions=["camera"])
        # Frames stop going through once the hold is half done, which stills the page.
        page.route("**/captures/*", lambda route: page.evaluate(HALF_HELD) or route.continue_())
        page.goto(server.stderr.readline().split()[-1])
        page.wait_for_selector("[data-phase=good]")
        page.wait_for_timeout(3000)
        page.screenshot(path=PICTURE, quality=85)
    finally:
        server.terminate()
