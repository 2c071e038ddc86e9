"""The server itself keeps each capture to its visitor, whatever a client does."""

import pytest

import edgefq
from edgefq.server.kiosk import Kiosk
from edgefq.server.refusals import Refusal
from edgefq.server.settings import Settings


@pytest.fixture
def camera(assessor, pictures, tmp_path):
    class Camera:
        def __init__(self, purpose="match", missing=(), **settings):
            self.now = 0
            self.kiosk = Kiosk(assessor, gallery, Settings(**settings), lambda: self.now)
            self.name = self.kiosk.start_capture(purpose, missing)["capture"]

        def see(self, picture, frames=8, tick=0.25):
            """The last stage."""
            for _ in range(frames):
                self.now += tick
                state = self.kiosk.add_frame(self.name, pictures[picture])
                if state["stage"] == "over":
                    break
            return state["stage"]

        def enrol(self, person):
            return self.kiosk.enrol(person, self.name, False, False)

    with edgefq.Gallery(tmp_path / "people.db") as gallery:
        Camera.gallery = gallery
        yield Camera


def test_a_capture_ends_without_frames_too_unless_it_is_kept(camera):
    seen = camera()
    assert seen.see("ann") == "captured"
    for _ in range(3):
        seen.now += 6
        seen.kiosk.keep_capture(seen.name)
    seen.now += 8
    with pytest.raises(Refusal, match="ended"):
        seen.enrol("Bob")
    assert seen.see("ann") == "leaving"
    seen.now += 11
    seen.kiosk.visits.forget_idle()
    assert not len(seen.kiosk.visits)


def test_a_capture_is_enrolled_once_and_still_knows_its_visitor(camera):
    seen = camera()
    seen.see("ann")
    seen.enrol("Ann")
    with pytest.raises(Refusal, match="ended"):
        seen.kiosk.identify(seen.name)
    assert seen.see("nobody") == seen.see("ann") == "captured"
    assert seen.see("bob", frames=1) == "leaving"


def test_a_newcomer_ends_a_capture_before_their_ridges_show(camera):
    seen = camera()
    seen.see("ann")
    assert seen.see("blurred") == "captured"  # it may be the visitor's own, on its way out
    seen.see("nobody")
    assert seen.see("blurred", frames=3) == "over"


def test_a_tip_that_never_becomes_readable_does_not_stop_the_queue(camera):
    seen = camera()
    assert seen.see("blurred", frames=7, tick=4) == "capturing"
    assert seen.see("ann", frames=3, tick=3) == "capturing"  # the time-out has started again
    assert seen.see("ann") == "captured"
    assert seen.see("blurred", tick=1) == "over"


@pytest.mark.parametrize("action", ["search", "verify"])
def test_an_answer_is_withheld_once_its_visitor_has_gone(camera, monkeypatch, action):
    seen = camera()
    seen.see("ann")
    monkeypatch.setattr(camera.gallery, action, lambda *_: seen.see("bob"))
    with pytest.raises(Refusal, match="ended"):
        seen.kiosk.identify(seen.name) if action == "search" else seen.kiosk.verify("", seen.name)


def test_ten_fingers_take_no_finger_twice_and_are_not_left_for_the_next_person(camera):
    kept = ("RIGHT_RING", "LEFT_INDEX")
    seen = camera("ten_fingers", [x.value for x in edgefq.FingerName if x.value not in kept])
    assert seen.see("ann") == "step_done" and seen.see("nobody") == "waiting"
    assert seen.see("ann") == "step_repeated"
    with pytest.raises(Refusal, match="not done"):
        seen.enrol("Ann")
    assert seen.see("nobody", tick=2) == "over"


def test_an_upload_is_no_way_round_a_veto(camera, pictures):
    with pytest.raises(Refusal, match="refused"):
        camera(veto=lambda rgb, fingers: True).kiosk.identify(pictures["ann"])
