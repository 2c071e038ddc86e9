from itertools import chain, groupby

import cv2
import numpy as np
import pytest

import edgefq
from edgefq import Feedback, FingerName
from edgefq.capture import save_fingers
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


def held(capture, frame, **hints):
    """The state after two seconds of one frame."""
    return [capture.update(frame, color="rgb", timestamp=n / 4, **hints) for n in range(8)][-1]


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


def test_a_view_too_dark_to_show_a_finger_asks_for_light(assessor):
    dark = np.random.default_rng(0).integers(2, 18, (360, 640, 3), np.uint8)
    state = held(edgefq.Capture(assessor, timeout=1), dark)
    assert state.timed_out and state.feedback == (Feedback.TOO_DARK,)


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
        last = held(edgefq.Capture(assessor, 4, hand="right"), np.rot90(hand, turns))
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
    capture, buffer = edgefq.Capture(assessor, kind="contact"), contact.copy()
    seen = [capture.update(buffer, timestamp=100 + 0.3 * n) for n in range(3)]
    buffer[:] = 0
    assert [state.done for state in seen] == [False, False, True]
    assert matcher.template(seen[-1].best[0]) == matcher.template(contact)
    assert edgefq.Enhancer().enhance(seen[-1].best[0]).min() < 50
    capture.reset()
    capture.update(contact, timestamp=5)
    with pytest.raises(edgefq.ArgumentError, match="went back"):
        capture.update(contact, timestamp=4)


def test_the_wrong_hand_is_noticed_in_a_mirror_too(assessor, hand):
    left = hand[:, ::-1]
    assert held(edgefq.Capture(assessor, 4, hand="right"), left).text == "Show your other hand"
    assert held(edgefq.Capture(assessor, 4, hand="left"), left).done
    assert held(edgefq.Capture(assessor, 4, hand="right"), left, mirrored=True).done


@pytest.mark.parametrize(
    ("settings", "prompt"),
    [
        ({}, "Show a fingertip"),
        ({"fingers": 4}, "Show one hand: four fingers"),
        ({"fingers": 2, "hand": "left"}, "Show your left hand: index finger, middle finger"),
        ({"fingers": 2, "hand": "thumbs"}, "Show both thumbs"),
        (
            {"fingers": 2, "hand": "thumbs", "missing": [FingerName.LEFT_THUMB]},
            "Show your right hand: thumb",
        ),
        (
            {"fingers": 4, "hand": "left", "missing": ["LEFT_RING", "LEFT_INDEX", "RIGHT_RING"]},
            "Show your left hand: middle finger, little finger",
        ),
        ({"hand": "left", "texts": {Feedback.NO_FINGER: "Finger zeigen"}}, "Finger zeigen"),
        ({"hand": "left", "texts": {"SHOW_LEFT": "Links: {fingers}", "INDEX": "Z"}}, "Links: Z"),
    ],
)
def test_the_prompt_names_the_hand_and_the_fingers(assessor, fingerless, settings, prompt):
    assert (
        edgefq.Capture(assessor, **settings).update(fingerless["wall"], color="rgb").text == prompt
    )


def test_missing_fingers_are_left_out_of_the_names(assessor, people):
    missing = ["RIGHT_INDEX", "RIGHT_MIDDLE", "RIGHT_LITTLE"]
    last = held(edgefq.Capture(assessor, 4, hand="right", missing=missing), people[0])
    assert last.done and [finger.name for finger in last.best] == [FingerName.RIGHT_RING]
    with pytest.raises(edgefq.ArgumentError, match="named fingers"):
        edgefq.Capture(assessor, 4, missing=missing)
    with pytest.raises(edgefq.ArgumentError, match="all the fingers"):
        edgefq.Capture(assessor, 4, hand="right", missing=[*missing, "RIGHT_RING"])


def test_a_print_on_paper_is_refused_unless_prints_are_asked_for(assessor, contact):
    paper = (contact[..., None] * np.array([0.93, 0.9, 0.84])).astype(np.uint8)
    last = held(edgefq.Capture(assessor), paper)
    assert (last.done, last.feedback, last.best) == (False, (Feedback.CONTACT_PRINT,), ())
    assert not last.assessment.acceptable
    assert held(edgefq.Capture(assessor, kind="auto"), paper).done
    assert held(edgefq.Capture(assessor), paper, kind="contact").done


def test_a_veto_sees_the_frame_once_and_leaves_no_finger(assessor, people):
    asked = []

    def veto(rgb, fingers):
        asked.append((np.array_equal(rgb, people[0]), len(fingers)))
        return True

    last = held(edgefq.Capture(assessor, veto=veto), people[0])
    assert (last.done, last.vetoed, last.ended, last.best) == (False, True, True, ())
    assert asked == [(True, 1)]
    assert held(edgefq.Capture(assessor, veto=lambda *_: False), people[0]).done


def test_enrolment_and_export_need_more_than_an_acceptable_finger(assessor, people, tmp_path):
    softer = cv2.GaussianBlur(people[0], (0, 0), 1.6)
    assert not held(edgefq.Capture(assessor, threshold=100), softer).done
    strict = edgefq.Assessor(assessor.runtime, enrolment_threshold=100)
    waiting = held(edgefq.Capture(strict, for_enrolment=True), softer)
    assert waiting.assessment.acceptable and not waiting.done
    last = held(edgefq.Capture(strict), softer)
    assert last.done
    with pytest.raises(edgefq.NoFingerError, match="not clear enough to export"):
        save_fingers(tmp_path / "out", last.best, ["template", "png"])
    assert not list(tmp_path.iterdir())
