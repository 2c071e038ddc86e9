import dataclasses
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import edgefq
from edgefq import Failure, Feedback


def test_a_good_photo_and_a_good_print_are_acceptable(assessor, photo, contact):
    for image, kind in ((photo, "photo"), (contact, "contact")):
        result = assessor.assess(image, color="rgb")
        (finger,) = result.fingers
        assert (result.kind, result.acceptable, result.failure, result.feedback) == (
            kind,
            True,
            None,
            (),
        )
        assert type(result.score) is int and assessor.threshold <= result.score <= 100
        assert finger.crop.shape == finger.mask.shape == (288, 224)
        assert finger.quality_map.shape == (36, 28) and 0.7 < finger.quality_map.max() <= 1
        assert json.loads(json.dumps(result.to_dict()))["model_id"] == assessor.model_id


def test_verdicts_and_advice_follow_the_two_thresholds(assessor, contact):
    softer = cv2.GaussianBlur(contact, (0, 0), 2)
    score = assessor.assess(softer).score

    def verdicts(**thresholds):
        result = edgefq.Assessor(assessor.runtime, **thresholds).assess(softer)
        assert result.acceptable != bool(result.feedback)
        assert result.enrollable != bool(result.enrolment_feedback)
        return result.acceptable, result.enrollable

    assert verdicts(threshold=score, enrolment_threshold=score) == (True, True)
    assert verdicts(threshold=score, enrolment_threshold=score + 1) == (True, False)
    assert verdicts(threshold=score + 1) == (False, False)


def test_every_way_to_pass_an_image_gives_one_result(assessor, samples):
    path = samples / "finger.jpg"
    rgb = np.asarray(Image.open(path))
    bgra = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA)
    ways = [(str(path), None), (path.read_bytes(), None), (Image.open(path), None), (rgb, "rgb")]
    for image, color in [*ways, (rgb[..., ::-1], "bgr"), (bgra, "bgra")]:
        assert assessor.assess(image, color=color).to_dict() == assessor.assess(path).to_dict()


@pytest.mark.parametrize(
    ("spoil", "advice"),
    [
        (lambda rgb: cv2.GaussianBlur(rgb, (0, 0), 7), Feedback.BLURRY),
        (
            lambda rgb: (
                (rgb * 0.04 + np.random.default_rng(0).normal(8, 4, (1080, 1920, 1)))
                .clip(0)
                .astype(np.uint8)
            ),
            Feedback.TOO_DARK,
        ),
        (lambda rgb: cv2.convertScaleAbs(rgb, alpha=2.6, beta=110), Feedback.GLARE),
        (
            lambda rgb: cv2.resize(rgb, None, fx=0.2, fy=0.2, interpolation=cv2.INTER_AREA),
            Feedback.MOVE_CLOSER,
        ),
    ],
)
def test_a_spoilt_photo_scores_lower_and_says_why(assessor, photo, spoil, advice):
    result = assessor.assess(spoil(photo), color="rgb")
    assert not result.acceptable and advice in result.feedback
    assert (result.score or 0) <= assessor.assess(photo, color="rgb").score - 20


def test_the_map_is_low_where_a_patch_is_blurred_and_unchanged_elsewhere(assessor, contact):
    smudged = contact.copy()
    smudged[60:160, 110:210] = cv2.GaussianBlur(contact, (0, 0), 7)[60:160, 110:210]

    def quality_at(image, point):
        (finger,) = assessor.assess(image).fingers
        x, y = cv2.invertAffineTransform(finger.crop_to_image) @ (*point, 1)
        return finger.quality_map[int(y) // 8, int(x) // 8]

    assert quality_at(smudged, (160, 110)) < quality_at(contact, (160, 110)) - 0.4
    assert quality_at(smudged, (160, 310)) == pytest.approx(
        quality_at(contact, (160, 310)), abs=0.1
    )


@pytest.mark.parametrize("kind", ["auto", "photo", "contact"])
def test_nothing_without_a_finger_is_acceptable(assessor, fingerless, kind):
    for name, picture in fingerless.items():
        result = assessor.assess(picture, color="rgb", kind=kind)
        assert not result.acceptable and result.feedback, name
    wall = assessor.assess(fingerless["wall"], color="rgb", kind=kind)
    assert (wall.score, wall.failure, wall.fingers) == (None, Failure.NO_FINGER, ())


def test_a_tiny_image_is_a_failure_and_not_an_error(assessor):
    result = assessor.assess(np.zeros((20, 20), np.uint8))
    assert (result.score, result.failure) == (None, Failure.TOO_SMALL)


@given(
    st.integers(1, 900),
    st.integers(1, 900),
    st.integers(0, 999),
    st.integers(0, 700),
    st.sampled_from(["auto", "photo", "contact"]),
)
def test_any_part_of_a_photo_gives_a_consistent_result(assessor, photo, height, width, x, y, kind):
    result = assessor.assess(photo[y : y + height, x : x + width], color="rgb", kind=kind)
    assert (result.score is None) == (result.failure is not None) == (not result.fingers)
    assert result.acceptable != bool(result.feedback)
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize("dpi", [None, 1000])
def test_a_finer_scan_scores_the_same(assessor, contact, dpi):
    fine = cv2.resize(contact, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    assert abs(assessor.assess(fine, dpi=dpi).score - assessor.assess(contact).score) <= 5


def test_a_white_on_black_print_scores_the_same(assessor, samples):
    print_ = cv2.imread(str(samples / "print_2.png"), cv2.IMREAD_GRAYSCALE)
    assert assessor.assess(255 - print_).to_dict() == assessor.assess(print_).to_dict()


def test_results_are_frozen_own_their_memory_and_print_no_pixels(assessor, contact):
    buffer = contact.copy()
    result = assessor.assess(buffer)
    crop = result.fingers[0].crop.copy()
    buffer[:] = 0
    assessor.assess(np.flipud(contact))
    assert np.array_equal(result.fingers[0].crop, crop) and "array" not in repr(result)
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.score = 100
    with pytest.raises(ValueError, match="read-only"):
        result.fingers[0].crop[0] = 0


def test_many_are_lazy_ordered_and_safe_from_a_reused_buffer(assessor, contact):
    images = [contact, np.full_like(contact, 255), cv2.GaussianBlur(contact, (0, 0), 3)]

    def camera():
        buffer = contact.copy()
        for frame in count():
            buffer[:] = images[frame % 3]
            yield buffer

    expected = [assessor.assess(image).to_dict() for image in images]
    assert [r.to_dict() for r in islice(assessor.assess_many(camera()), 21)] == expected * 7


def test_a_bad_image_among_many_is_reported_in_its_turn(assessor, contact):
    results = assessor.assess_many([contact, b"junk", contact])
    assert next(results).acceptable
    with pytest.raises(edgefq.ImageError):
        next(results)
    returned = assessor.assess_many([contact, b"junk", contact], return_errors=True)
    assert list(map(type, returned)) == [edgefq.Assessment, edgefq.ImageError, edgefq.Assessment]


def test_threads_may_share_an_assessor(assessor, photo, contact):
    def assess(image):
        return assessor.assess(image, color="rgb").to_dict()

    with ThreadPoolExecutor(4) as pool:
        assert (
            list(pool.map(assess, [photo, contact] * 12)) == [assess(photo), assess(contact)] * 12
        )


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_precisions_agree(assessor, photo, contact, precision):
    other = edgefq.Assessor(backend="cpu", precision=precision)
    assert (assessor.precision, other.precision, other.model_id) == (
        "int8",
        precision,
        assessor.model_id,
    )
    for image in (photo, contact):
        assert (
            abs(other.assess(image, color="rgb").score - assessor.assess(image, color="rgb").score)
            <= 3
        )


@pytest.mark.parametrize(
    "wrong",
    [
        {"backend": "gpu"},
        {"precision": "int4"},
        {"threads": 0},
        {"threshold": 101},
        {"threshold": "50"},
        {"enrolment_threshold": 1},
    ],
)
def test_wrong_settings_are_named(wrong):
    with pytest.raises(edgefq.ArgumentError, match=next(iter(wrong))):
        edgefq.Assessor(**wrong)


@pytest.mark.parametrize("wrong", [{"kind": "latent"}, {"dpi": 72}, {"dpi": float("nan")}])
def test_wrong_hints_are_named(assessor, contact, wrong):
    with pytest.raises(edgefq.ArgumentError, match=next(iter(wrong))):
        assessor.assess(contact, **wrong)


def test_the_sdk_and_its_command_import_no_training_tools(samples):
    code = (
        "import sys, edgefq.cli; edgefq.Assessor(backend='cpu').assess(sys.argv[1]);"
        "print({'torch', 'onnx', 'edgefq_training', 'edgefq_calibration'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code, samples / "finger.jpg"]).strip()
        == b"set()"
    )
