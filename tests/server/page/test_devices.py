"""Cameras, tokens and servers, and what the page says when they fail."""

from playwright.sync_api import expect

TOKEN = "a+b/c%d&e=0123456789"


def test_a_corrected_token_works_without_a_reload(booth, page):
    kiosk = booth(token=TOKEN)
    kiosk.says("The token is missing or wrong", "Enter this kiosk's token")
    page.evaluate(f"window.isSamePage = true; location.hash = 'token={TOKEN}'")
    kiosk.says("Show a fingertip")
    page.evaluate("location.hash = 'token=wrong'")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    kiosk.says("Show a fingertip")
    assert page.evaluate("window.isSamePage")


def test_a_server_that_stops_or_hangs_takes_the_name_away_and_is_found_again(booth, page):
    kiosk = booth()
    kiosk.see("ann")
    kiosk.press("Enrol", "Ann")
    kiosk.says("Enrolled: Ann")
    kiosk.stop()
    kiosk.says("The device does not answer", "Wait a moment")
    kiosk.start()
    kiosk.says("Hold still")
    kiosk.hangs = True
    kiosk.says("The device does not answer")
    kiosk.hangs = False
    kiosk.says("Hold still")


def test_a_camera_that_is_unplugged_or_in_use_is_named_and_found_again(booth, page):
    kiosk = booth()
    page.evaluate("cameraError = 'NotFoundError'; track.stop()")
    kiosk.says("No camera was found", "Connect one")
    page.evaluate("cameraError = 'NotReadableError'")
    kiosk.says("The camera cannot be used", "Close other programs")
    page.evaluate("cameraError = null")
    kiosk.says("Show a fingertip")


def test_a_camera_that_freezes_does_not_keep_its_last_visitor(booth, page):
    kiosk = booth()
    kiosk.see("ann")
    kiosk.press("Enrol", "Ann")
    kiosk.says("Enrolled: Ann")
    page.evaluate("isStalled = true")
    kiosk.says("The camera cannot be used")
    page.evaluate("isStalled = false")
    kiosk.says("Hold still")


def test_the_chosen_lens_is_kept_and_its_controls_work(booth, page):
    kiosk = booth()
    page.locator("summary").click()
    expect(page.get_by_label("Zoom")).to_be_hidden()
    page.get_by_role("combobox").select_option("main")
    page.get_by_label("Zoom").fill("3")
    page.get_by_label("Torch").check()
    kiosk.says("Show a fingertip")
    assert page.evaluate("constraints") == {"focusMode": "continuous", "zoom": 3, "torch": True}
    page.get_by_label("Focus", exact=True).fill("0.1")
    assert page.evaluate("[constraints.focusMode, constraints.focusDistance]") == ["manual", 0.1]
    page.reload()
    expect(page.locator("#device")).to_have_value("main")


def test_a_front_camera_is_mirrored_on_the_screen_only(booth, page, pictures, assessor):
    kiosk = booth()
    kiosk.gallery.enroll("Ann", assessor.assess(pictures["ann"]).fingers)
    expect(page.locator("#view")).to_have_css("transform", "none")
    page.locator("summary").click()
    page.get_by_role("combobox").select_option("front")
    expect(page.locator("#view")).to_have_css("transform", "matrix(-1, 0, 0, 1, 0, 0)")
    kiosk.see("ann")
    kiosk.press("Identify")
    kiosk.says("Identified: Ann")
