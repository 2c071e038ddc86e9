from itertools import chain, groupby

import cv2
import numpy as np
import pytest

import edgefq
from edgefq import Feedback
from edgefq_training.synth.video import approach

WIDTH = 300


@pytest.fixture(scope="module")
def people(scene):
    """Two people's fingers, in the same place."""
    still = np.ascontiguousarray(scene("finger", WIDTH, shape=(720, 640))[0])
    other = np.ascontiguousarray(scene("finger", WIDTH, shape=(720, 640), person=6)[0])
    return still, other


@pytest.fixture(scope="module")
def hand(scene):
    return np.ascontiguousarray(scene("together", 220, seed=4, shape=(1080, 1920))[0])


def states(capture, frames):
    for frame in frames:
        yield (state := capture.update(frame, color="rgb"))
        if state.ended:
            return


def test_it_guides_steadily_and_keeps_the_best_frame(assessor, people):
    seen = list(states(edgefq.Capture(assessor), approach(people[0], WIDTH, seed=2)))
    first_good = next(n for n, state in enumerate(seen) if state.assessment.acceptable)
    assert seen[-1].done and not seen[-1].feedback and 12 <= len(seen) - first_good <= 31
    assert seen[-1].best[0].score == max(state.assessment.score or 0 for state in seen)
    runs = [(hints, len(list(run))) for hints, run in groupby(s.feedback for s in seen[:-1])]
    assert len(runs) > 1 and all(len(hints) == 1 for hints, _ in runs)
    assert all(frames >= 18 for _, frames in runs[:-1])


def test_blur_times_out_with_its_reason_and_the_best_so_far(assessor, people):
    capture = edgefq.Capture(assessor, timeout=2, texts={Feedback.BLURRY: "Unscharf"})
    *_, last = states(capture, approach(people[0], WIDTH, seed=1, least_blur=0.03))
    assert (last.done, last.timed_out, last.text) == (False, True, "Unscharf")
    assert not last.best[0].acceptable and capture.update(people[0], color="rgb") is last
    capture.reset()
    assert list(states(capture, [people[0]] * 30))[-1].done


def test_nothing_and_a_moving_finger_are_never_taken(assessor, people, fingerless):
    *_, last = states(edgefq.Capture(assessor), [fingerless["wood"]] * 30)
    assert (last.done, last.feedback, last.best) == (False, (Feedback.NO_FINGER,), ())
    wide = cv2.copyMakeBorder(people[0], 0, 0, 900, 900, cv2.BORDER_REPLICATE)
    *_, last = states(edgefq.Capture(assessor), (wide[:, 22 * n :][:, :1500] for n in range(40)))
    assert (last.done, last.feedback) == (False, (Feedback.HOLD_STILL,))


@pytest.mark.parametrize("gap", [0, 20])
def test_one_person_is_never_given_anothers_better_frame(
    assessor, matcher, people, fingerless, gap
):
    softer = cv2.GaussianBlur(people[1], (0, 0), 2.2)
    frames = chain([people[0]] * 5, [fingerless["wall"]] * gap, [softer] * 40)
    *_, last = states(edgefq.Capture(assessor), frames)
    assert last.done and last.best[0].score < assessor.assess(people[0], color="rgb").score
    taken = matcher.template(last.best[0])
    assert [matcher.compare(taken, matcher.template(x, color="rgb")).is_match for x in people] == [
        False,
        True,
    ]


def test_four_fingers_come_in_order_with_names(assessor, hand):
    for turns in (0, 2):
        *_, last = states(edgefq.Capture(assessor, 4, hand="right"), [np.rot90(hand, turns)] * 30)
        assert [f.name.value[6:] for f in last.best] == ["LITTLE", "RING", "MIDDLE", "INDEX"]
        assert (
            last.done
            and (np.diff([f.polygon[:, 0].mean() for f in last.best]) * (1 - turns) > 0).all()
        )


def test_the_wrong_number_of_fingers_or_hands_is_named(assessor, hand, people):
    two_hands = np.hstack(
        [people[0], np.full((720, 300, 3), 128, np.uint8), np.rot90(people[0], 2)]
    )
    for count, frame, hint in (
        (1, hand, "FEWER_FINGERS"),
        (4, people[0], "ALL_FINGERS"),
        (2, two_hands, "ONE_HAND"),
    ):
        *_, last = states(edgefq.Capture(assessor, count), [frame] * 20)
        assert (last.done, last.feedback) == (False, (f"SHOW_{hint}",))


def test_timestamps_count_and_a_reused_buffer_is_safe(assessor, matcher, contact):
    capture, buffer = edgefq.Capture(assessor), contact.copy()
    seen = [capture.update(buffer, timestamp=100 + 0.3 * n) for n in range(3)]
    buffer[:] = 0
    assert [state.done for state in seen] == [False, False, True]
    assert matcher.template(seen[-1].best[0]) == matcher.template(contact)
    assert edgefq.Enhancer().enhance(seen[-1].best[0]).min() < 50
    capture.reset()
    capture.update(contact, timestamp=5)
    with pytest.raises(edgefq.ArgumentError, match="went back"):
        capture.update(contact, timestamp=4)
