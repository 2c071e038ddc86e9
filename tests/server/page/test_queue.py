"""No visitor gets another's finger or name."""

import threading

from playwright.sync_api import expect

import edgefq

IS_BLANK = """(canvas) => !canvas.getContext("2d")
    .getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)"""


def test_the_command_serves_a_real_camera_once_it_is_allowed(serving, page, tmp_path):
    with serving("--gallery", tmp_path / "people.db", "--linger", 600) as url:
        page.goto(url)
        expect(page.get_by_role("heading")).to_have_text("The camera is blocked")
        expect(page.locator("#detail")).to_contain_text("browser's settings")
        page.context.grant_permissions(["camera"])
        page.get_by_role("button", name="Try again").click()
        page.get_by_label("Name or id").fill("<b>Ann</b>")
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading")).to_have_text("Enrolled: <b>Ann</b>")
        page.get_by_role("button", name="Start again").click()
        page.get_by_role("button", name="Identify").click()
        expect(page.get_by_role("heading")).to_have_text("Identified: <b>Ann</b>")
        page.close()


def test_a_capture_lasts_while_its_visitor_stays_or_types_and_no_longer(booth, page):
    kiosk, name = booth(), page.get_by_label("Name or id")
    kiosk.see("ann")
    kiosk.says("Captured")
    assert page.locator("#overlay").evaluate(IS_BLANK) and not page.evaluate("camera.paused")
    kiosk.see("ann", 12, tick=3)
    name.focus()
    for letter in "Ann":
        kiosk.see("nobody", 5, tick=1)
        with page.expect_response("**/keep") as kept:
            page.keyboard.type(letter)
        assert kept.value.ok
    expect(name).to_have_value("Ann")

    kiosk.see("nobody", 8, tick=1)
    kiosk.says("Show a fingertip")
    capture = kept.value.url.split("/")[-2]
    assert page.request.post(f"{kiosk.url}/api/enroll?id=Bob&capture={capture}").status == 404
    kiosk.see("bob")
    name.press("Control+z")
    expect(name).to_have_value("")


def test_another_finger_ends_a_capture_and_the_next_waits_for_an_empty_view(booth, page):
    kiosk = booth()
    kiosk.see("ann")
    kiosk.press("Enrol", "Ann")
    kiosk.says("Enrolled: Ann", "You can go")
    kiosk.see("bob", 0)
    kiosk.says("Take your hand away")
    assert "Ann" not in page.content()
    kiosk.see("bob", 8, tick=1)
    kiosk.says("Take your hand away")
    kiosk.see("nobody", 1)
    kiosk.see("bob")
    kiosk.press("Identify")
    kiosk.says("Not recognised", "Start again")


def test_a_slow_answer_is_not_shown_to_the_next_visitor(booth, page, pictures, assessor):
    kiosk, may_answer = booth(), threading.Event()
    kiosk.gallery.enroll("Ann", assessor.assess(pictures["ann"]).fingers)
    search, answered = kiosk.gallery.search, threading.Event()

    def slow_search(probe):
        may_answer.wait(120)
        hits = search(probe)
        answered.set()
        return hits

    kiosk.gallery.search = slow_search
    kiosk.see("ann")
    kiosk.press("Identify")
    kiosk.see("nobody", 1)
    kiosk.see("bob", 2.5)
    kiosk.says("Captured")
    may_answer.set()
    assert answered.wait(120)
    kiosk.see("bob", 1)
    kiosk.says("Captured")
    expect(page.get_by_role("button", name="Identify")).to_be_enabled()


def test_the_time_out_starts_when_a_visitor_comes(booth, page):
    kiosk = booth()
    kiosk.see("nobody", 58, tick=2)
    kiosk.says("Show a fingertip")
    kiosk.see("blurred", 28, tick=2)
    expect(page.locator("body")).to_have_attribute("data-phase", "guiding")
    assert not page.locator("#overlay").evaluate(IS_BLANK)
    kiosk.see("blurred", 6, tick=2)
    kiosk.says("No capture", "show it again")


def test_each_outcome_has_a_true_headline_and_a_next_step(booth, pictures, assessor):
    kiosk = booth()
    for person in ("ann", "bob"):
        kiosk.gallery.enroll(person.title(), assessor.assess(pictures[person]).fingers)
    kiosk.see("ann")
    kiosk.press("Enrol", "Bob")
    kiosk.says("Not enrolled", "is taken. Type another")
    kiosk.press("Enrol", "Cy")
    kiosk.says("Not enrolled", "already enrolled. Press Identify")
    assert "Ann" not in kiosk.page.content()
    kiosk.press("Enrol", " ")
    kiosk.says("Not enrolled", "cannot be used")
    kiosk.press("Verify", "Bob")
    kiosk.says("Not verified", "Check the name")
    kiosk.press("Verify", "Ann")
    kiosk.says("Verified: Ann")
    assert list(kiosk.gallery) == ["Ann", "Bob"]


def test_a_finger_that_is_too_poor_to_enrol_is_taken_again(booth, page, assessor):
    kiosk = booth(assessor=edgefq.Assessor(assessor.runtime, enrolment_threshold=100))
    kiosk.see("ann")
    kiosk.says("Captured")
    expect(page.get_by_role("button", name="Enrol", exact=True)).to_be_hidden()
    with page.expect_response("**/captures?purpose=enroll"):
        kiosk.press("Retake to enrol")
    kiosk.see("ann")
    expect(page.get_by_label("Name or id")).to_be_hidden()


def test_a_print_on_paper_and_a_vetoed_finger_are_refused(booth, page):
    kiosk = booth(veto=lambda rgb, fingers: True)
    kiosk.see("paper")
    kiosk.says("Show the finger itself, not a print of it")
    kiosk.see("ann")
    kiosk.says("The capture was refused", "show it again")
    expect(page.get_by_role("button", name="Identify")).to_be_hidden()


def test_ten_fingers_are_enrolled_without_one_that_is_missing(booth, page):
    kiosk = booth()
    kiosk.press("All ten fingers")
    page.get_by_role("group", name="Left hand").get_by_label("thumb").uncheck()
    kiosk.says("Can you show all ten fingers?")
    kiosk.press("Begin")
    kiosk.says("Show your right hand: four fingers")
    kiosk.see("left", 1, tick=0.5)
    kiosk.says("Show your other hand")
    expect(page.locator("#prompt")).to_contain_text("Step 1 of 3")
    for hand, following in (("right", "left hand: four fingers"), ("left", "right hand: thumb")):
        kiosk.see(hand, 2.5, tick=0.5)
        kiosk.says("Got it", "Take your hand away")
        kiosk.see("nobody")
        kiosk.says(f"Show your {following}")
    kiosk.see("bob")
    kiosk.press("Enrol", "Ann")
    kiosk.says("Enrolled: Ann")
    names = {template.name for template in kiosk.gallery.templates("Ann")}
    assert names == set(edgefq.FingerName) - {edgefq.FingerName.LEFT_THUMB}
