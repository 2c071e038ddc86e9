"""A hand that is held still is spared the finder, and nothing else is."""

import numpy as np
import pytest

import edgefq
from edgefq.runtime import Runtime
from edgefq.runtime.bundle import Bundle


class CountingRuntime(Runtime):
    finder_runs = 0

    def run(self, name, images):
        self.finder_runs += name == "finder"
        return super().run(name, images)


@pytest.fixture
def runtime():
    return CountingRuntime(Bundle(), "cpu", threads=1)


@pytest.fixture
def see(runtime):
    capture = edgefq.Capture(edgefq.Assessor(runtime), hold=60)
    return lambda frame: capture.update(frame, color="rgb").assessment


@pytest.fixture(scope="module")
def people(scene):
    return [scene("finger", 300, shape=(720, 640), person=person)[0] for person in (5, 6)]


def test_a_trembling_finger_needs_the_finder_in_one_frame_of_five(runtime, see, assessor, photo):
    for shift in (0, 1, 3, 2, -2, -1, 0, 2, 1, -3):
        frame = np.roll(photo, shift, axis=1)
        (followed,), (found,) = see(frame).fingers, assessor.assess(frame, color="rgb").fingers
        assert followed.score == pytest.approx(found.score, abs=3)
        assert followed.polygon.min(0) == pytest.approx(found.polygon.min(0), abs=12)
    assert runtime.finder_runs == 2


def test_a_second_finger_is_seen_in_its_first_frame(see, people):
    both = np.hstack(people)
    alone = np.hstack([people[0], np.full_like(people[1], 90)])
    assert [len(see(frame).fingers) for frame in (alone, alone, both, alone)] == [1, 1, 2, 1]


def test_a_finger_put_in_anothers_place_gives_its_own_ridges(see, matcher, people):
    *_, last = (see(frame) for frame in (people[0], people[0], people[1]))
    taken = matcher.template(last.fingers[0])
    enrolled = [matcher.template(frame, color="rgb") for frame in people]
    assert [matcher.compare(taken, each).is_match for each in enrolled] == [False, True]


def test_a_reset_forgets_the_hand(runtime, photo):
    capture = edgefq.Capture(edgefq.Assessor(runtime))
    for _ in range(2):
        capture.update(photo, color="rgb")
        capture.reset()
    assert runtime.finder_runs == 2
