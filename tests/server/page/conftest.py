"""The page in Chromium, before a server whose clock moves only as a test says."""

import asyncio
import os
import re
import shutil
import socket
import threading
from base64 import b64encode
from contextlib import ExitStack
from pathlib import Path

import pytest

pytest.importorskip("uvicorn")

import uvicorn

import edgefq
from edgefq.server.app import make_app
from edgefq.server.guard import Guard
from edgefq.server.kiosk import Kiosk
from edgefq.server.settings import Settings

playwright = pytest.importorskip("playwright.sync_api")
playwright.expect.set_options(timeout=60_000)

TICK = 0.25  # of the server's clock, for each frame
FRAMES_ON_THEIR_WAY = 2


@pytest.fixture(scope="package")
def browser(tmp_path_factory, pictures):
    """Its own camera shows Ann's finger, once a page has the permission."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    (camera := tmp_path_factory.mktemp("camera") / "ann.mjpeg").write_bytes(pictures["ann"] * 2)
    flags = [
        "--disable-background-networking",
        "--deny-permission-prompts",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-video-capture={camera}",
    ]
    with (
        playwright.sync_playwright() as driver,
        driver.chromium.launch(executable_path=chromium, args=flags) as browser,
    ):
        yield browser


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 390, "height": 760}) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda x: x.type == "error" and x.args and faults.append(x.text))
        page.on("request", lambda x: "//127.0.0.1:" in x.url or faults.append(x.url))
        yield page
    assert not faults


class Booth:
    """A kiosk with its page open. Time passes only in `see`."""

    def __init__(self, page, pictures, assessor, gallery, guard, settings):
        self.page, self.gallery, self.hangs, self.now = page, gallery, False, 0.0
        self._pictures, self._ticks, self._played, self._port = pictures, [], threading.Event(), 0
        self._make_app = lambda: make_app(
            Kiosk(assessor, gallery, settings, lambda: self.now), guard
        )
        self.start()
        self.url = f"http://127.0.0.1:{self._port}"

    def start(self):
        listener = socket.create_server(("127.0.0.1", self._port))
        self._port, self._app = listener.getsockname()[1], self._make_app()
        config = uvicorn.Config(self._answer, interface="asgi3", log_config=None)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],))
        self._thread.start()

    def stop(self):
        self.hangs, self._server.should_exit = False, True
        self._thread.join()

    async def _answer(self, scope, receive, send):
        while self.hangs:
            await asyncio.sleep(0.05)
        is_frame = scope.get("method") == "POST" and re.search("captures/[^/]+$", scope["path"])
        if is_frame and self._ticks:
            self.now += self._ticks.pop(0)
            if not self._ticks:
                self._played.set()
        elif is_frame:
            await asyncio.sleep(0.2)  # to spare the CPU while time stands still
        await self._app(scope, receive, send)

    def see(self, picture, seconds=2.0, tick=TICK):
        self.page.evaluate("showPicture", b64encode(self._pictures[picture]).decode())
        self._played.clear()
        self._ticks = [0] * FRAMES_ON_THEIR_WAY + [tick] * round(seconds / tick) + [0]
        assert self._played.wait(120), "the page sends no frames"

    def says(self, headline, detail=""):
        playwright.expect(self.page.get_by_role("heading")).to_have_text(headline)
        playwright.expect(self.page.locator("#detail")).to_contain_text(detail)
        if folder := os.environ.get("EDGEFQ_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder) / f"{re.sub('[^A-Za-z]+', '-', headline)}.png")

    def press(self, button, name=None):
        if name:
            self.page.get_by_label("Name or id").fill(name)
        self.page.get_by_role("button", name=button, exact=True).click()


@pytest.fixture
def booth(page, pictures, assessor, tmp_path):
    def open_booth(token=None, assessor=assessor, **settings):
        gallery = stack.enter_context(edgefq.Gallery(tmp_path / "people.db"))
        made = Booth(page, pictures, assessor, gallery, Guard(token), Settings(**settings))
        stack.callback(made.stop)
        stack.callback(page.close)
        page.add_init_script(path=Path(__file__).with_name("camera.js"))
        page.goto(made.url)
        if not token:
            playwright.expect(page.locator("body")).to_have_attribute("data-phase", "guiding")
        return made

    with ExitStack() as stack:
        yield open_booth
