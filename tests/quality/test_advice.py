from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgefq import Feedback, Measures
from edgefq.quality.advice import advise
from edgefq.quality.faults import Fault
from edgefq.quality.reading import Reading

SOUND = Measures(400, 10, 0.6, 0.9, glare=0, edge_blur=0.015, cut_off=0, ink=0.5)
FOR_PRINTS = {Feedback.PRESS_FIRMER, Feedback.PRESS_LIGHTER, Feedback.LAY_FLAT}


def advice_for(kind, costs, has_core=True, **measures):
    faults = np.array([costs.get(fault.name, 0) for fault in Fault])
    reading = Reading(True, 20, False, np.zeros((36, 28)), has_core, faults)
    return advise(kind, reading, replace(SOUND, **measures), (1280, 720))


@pytest.mark.parametrize(
    ("costs", "measures", "advice"),
    [
        ({"PARTIAL": 0.5}, {"cut_off": 0.4}, (Feedback.CUT_OFF,)),
        ({"PARTIAL": 0.5}, {"cut_off": 0.9, "width": 800}, (Feedback.MOVE_BACK,)),
        ({"SOFT": 0.6, "DARK": 0.8}, {}, (Feedback.TOO_DARK, Feedback.BLURRY)),
        ({"SOFT": 0.9, "GLARE": 0.2, "OBSCURED": 0.2}, {"glare": 0.7}, (Feedback.BLURRY,)),
        ({"SOFT": 0.9}, {"brightness": 0.3}, (Feedback.TOO_DARK, Feedback.BLURRY)),
        ({"OBSCURED": 0.5}, {}, (Feedback.NO_RIDGES,)),
        ({"OBSCURED": 0.5}, {"glare": 0.3}, (Feedback.GLARE,)),
        ({"DARK": 0.7}, {"edge_blur": 0.06}, (Feedback.BLURRY,)),
        ({"SOFT": 0.9}, {"width": 90}, (Feedback.MOVE_CLOSER,)),
    ],
)
def test_photo_advice_is_what_would_gain_most(costs, measures, advice):
    assert advice_for("photo", costs, **measures) == advice


def test_print_advice_never_asks_for_opposites_and_asks_for_a_missing_core():
    assert advice_for("contact", {"DRY": 0.7, "WET": 0.6}) == (Feedback.PRESS_FIRMER,)
    assert advice_for("contact", {"WET": 0.2}) == (Feedback.PRESS_LIGHTER,)
    assert advice_for("contact", {"WET": 0.2}, has_core=False) == (Feedback.LAY_FLAT,)


@given(st.fixed_dictionaries({fault.name: st.floats(0, 1) for fault in Fault}))
def test_each_kind_gets_only_its_own_advice(costs):
    assert set() < set(advice_for("contact", costs)) <= FOR_PRINTS | {Feedback.NO_RIDGES}
    assert (hints := advice_for("photo", costs)) and not FOR_PRINTS & set(hints)


def test_a_tip_at_the_frames_edge_is_measured_as_cut_off(assessor, photo):
    (whole,) = assessor.assess(photo, color="rgb").fingers
    (cut,) = assessor.assess(photo[:, int(whole.polygon[:, 0].min()) + 200 :], color="rgb").fingers
    assert whole.measures.cut_off == 0 and cut.measures.cut_off > 0.25


def test_every_hint_has_its_own_text():
    assert len({hint.text for hint in Feedback}) == len(Feedback)
