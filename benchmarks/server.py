"""The page's rate in Chromium, and the delay with eight clients: python benchmarks/server.py"""

import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import httpx
import numpy as np
from playwright.sync_api import sync_playwright

import edgefq

SECONDS, CLIENTS = 10, 8
# Out of focus, so that no capture ends.
FRAME = cv2.GaussianBlur(
    cv2.imread(str(Path(edgefq.__file__).parent / "samples/finger.jpg")), (0, 0), 9
)


def report_page(url: str, size: tuple[int, int], scratch: Path) -> None:
    planes = cv2.cvtColor(cv2.resize(FRAME, size), cv2.COLOR_BGR2YUV_I420).tobytes()
    header = f"YUV4MPEG2 W{size[0]} H{size[1]} F30:1 Ip A1:1 C420jpeg\n".encode()
    (camera := scratch / "camera.y4m").write_bytes(header + (b"FRAME\n" + planes) * 4)
    flags = [
        "--disable-background-networking",
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=[*flags, f"--use-file-for-fake-video-capture={camera}"],
        )
        page = browser.new_page()
        page.goto(url)
        page.wait_for_selector("[data-phase=guiding]")
        page.evaluate(
            "performance.setResourceTimingBufferSize(1e4); performance.clearResourceTimings()"
        )
        time.sleep(SECONDS)
        scored = page.evaluate("performance.getEntriesByType('resource').length")
    print(f"the page at {size[1]}p: {scored / SECONDS:.1f} scored frames a second")


def client(url: str) -> list[tuple[float, int]]:
    jpeg, answers, end = cv2.imencode(".jpg", FRAME)[1].tobytes(), [], time.perf_counter() + SECONDS
    with httpx.Client(base_url=url, trust_env=False) as http:
        capture = http.post("/api/captures").json()["capture"]
        while (start := time.perf_counter()) < end:
            status = http.post(f"/api/captures/{capture}", content=jpeg).status_code
            answers.append((1000 * (time.perf_counter() - start), status))
    return answers


if __name__ == "__main__":
    command = [sys.executable, "-m", "edgefq", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[-1]
            with tempfile.TemporaryDirectory() as scratch:
                for size in ((1280, 720), (1920, 1080)):
                    report_page(url, size, Path(scratch))
            with ThreadPoolExecutor(CLIENTS) as pool:
                delays, statuses = np.concatenate(list(pool.map(client, [url] * CLIENTS))).T
        finally:
            server.terminate()
    print(
        f"{CLIENTS} clients at 1080p: {len(delays) / SECONDS:.0f} frames a second, "
        f"{(statuses != 200).sum()} errors; "
        f"p50, p99, most: {np.percentile(delays, [50, 99, 100]).round()} ms"
    )
