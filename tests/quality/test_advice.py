from dataclasses import replace

import pytest

from edgefq import Feedback, Measures
from edgefq.quality.advice import advise_photo, advise_print

SOUND = Measures(400, 10, 0.6, 0.9, glare=0, edge_blur=0.015, cut_off=0, ink=0.5)


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"cut_off": 0.4}, (Feedback.CUT_OFF,)),
        ({"cut_off": 0.9, "width": 800, "edge_blur": None}, (Feedback.MOVE_BACK,)),
        ({"brightness": 0.1, "edge_blur": 0.1}, (Feedback.TOO_DARK, Feedback.BLURRY)),
        ({}, (Feedback.NO_RIDGES,)),
    ],
)
def test_photo_advice(change, advice):
    assert advise_photo(replace(SOUND, **change), 0.6, (1280, 720)) == advice


@pytest.mark.parametrize(
    ("ink", "area", "advice"),
    [
        (0.05, 0.7, Feedback.PRESS_FIRMER),
        (0.9, 0.7, Feedback.PRESS_LIGHTER),
        (0.5, 0.1, Feedback.LAY_FLAT),
    ],
)
def test_print_advice(ink, area, advice):
    assert advise_print(replace(SOUND, ink=ink), 0.6, area) == (advice,)


def test_a_tip_at_the_frames_edge_is_measured_as_cut_off(assessor, photo):
    (whole,) = assessor.assess(photo, color="rgb").fingers
    (cut,) = assessor.assess(photo[:, int(whole.polygon[:, 0].min()) + 200 :], color="rgb").fingers
    assert whole.measures.cut_off == 0 and cut.measures.cut_off > 0.25


def test_every_hint_has_its_own_text():
    assert len({hint.text for hint in Feedback}) == len(Feedback)
