import cv2
import numpy as np
import pytest

from edgefq.evaluation.datasets import LabelledImage, read_dataset
from edgefq.evaluation.one_finger import OneFinger
from edgefq.evaluation.peers import peer_view
from edgefq.evaluation.quality_trial import NIST_MEASURES, OURS, measure_images
from edgefq.evaluation.trial_plan import TrialPlan, run_trial
from edgefq.images import read_frame


@pytest.fixture
def hands(scene, tmp_path):
    """One finger is sharp in `a_1`, blurred alone in `a_2`, and sharp like most in `a_3`."""
    rgb, tips = scene("together", 220, seed=4, shape=(1080, 1920))
    soft = cv2.GaussianBlur(rgb, (0, 0), 2.5)
    others = [tip for number, tip in enumerate(tips) if number != 1]
    for name, blurred in {"a_1": others, "a_2": tips[1:2], "a_3": others[:1]}.items():
        picture = np.where(np.any(blurred, 0)[..., None], soft, rgb)
        cv2.imwrite(str(tmp_path / f"{name}.bmp"), picture[..., ::-1])
    cv2.imwrite(str(tmp_path / "b_1.bmp"), rgb[:, ::-1, ::-1])
    return read_dataset(tmp_path)


@pytest.mark.parametrize("nist", [False, True])
def test_every_matcher_and_measure_sees_the_same_finger_of_a_hand(hands, assessor, matcher, nist):
    trial, _ = run_trial(TrialPlan(hands, nist=nist), assessor, matcher)
    assert len(trial.matchers) == 1 + nist and len(trial.qualities) == 2 + nist
    for scores in trial.matchers.values():
        with_blurred, with_sharp = scores.scores[scores.mated][:2]
        assert with_blurred < with_sharp / 2
    for first, blurred, sharp, _ in trial.qualities.values():
        assert blurred < 0.7 * sharp and first == pytest.approx(sharp, rel=0.25)
    shown = OneFinger(assessor, hands, "auto").assess(hands[2])
    assert len(shown.fingers) == 1 and shown.score == trial.qualities[OURS][2]


def test_nists_tools_get_one_finger_of_a_slap(assessor, contact):
    slap = np.hstack([np.pad(contact, 40, constant_values=255)] * 2)
    for finger in assessor.assess(slap).fingers:
        view = peer_view(read_frame(slap), "contact", finger.source)
        assert len(assessor.assess(view.print).fingers) == 1
    assert len(assessor.assess(slap).fingers) == 2


@pytest.mark.parametrize("dpi", [1000, None])
def test_nfiq2_gets_a_finer_scan_at_500_dpi(assessor, contact, tmp_path, dpi):
    cv2.imwrite(str(tmp_path / "500.png"), contact)
    cv2.imwrite(str(tmp_path / "1000.png"), cv2.resize(contact, None, None, 2, 2, cv2.INTER_CUBIC))
    images = [
        LabelledImage(tmp_path / "500.png", "a", "a"),
        LabelledImage(tmp_path / "1000.png", "a", "a", dpi=dpi),
    ]
    seen = []
    measures = NIST_MEASURES | {"seen": lambda view: seen.append(view.print_at_500_dpi)}
    original, finer = measure_images(assessor, images, measures)[0]["NFIQ2"]
    assert np.array_equal(seen[0], contact) and finer == pytest.approx(original, abs=12)


def test_nfiq2_gets_a_photo_at_500_dpi(assessor, photo):
    (finger,) = assessor.assess(photo, color="rgb").fingers
    view = peer_view(read_frame(photo, "rgb"), "photo", finger.source)
    (shown,) = assessor.assess(view.print_at_500_dpi, kind="contact").fingers
    assert shown.measures.ridge_period == pytest.approx(500 / 57, rel=0.08)
