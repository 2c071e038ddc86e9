from contextlib import suppress

import cv2
import numpy as np
import pytest

import edgefq


@pytest.fixture(scope="module")
def enhancer():
    return edgefq.Enhancer(backend="cpu")


def test_a_print_comes_out_in_place_and_nearer_its_clean_truth(enhancer, prints):
    for path in sorted(prints.glob("*_1.png")):
        raw = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        clean = cv2.imread(str(prints / "truth" / f"{path.stem}.clean.png"), cv2.IMREAD_GRAYSCALE)
        enhanced = enhancer.enhance(path)
        assert enhanced.dtype == np.uint8 and enhanced.shape == raw.shape
        assert cv2.norm(enhanced, clean) < cv2.norm(raw, clean)
        assert np.corrcoef(enhanced.ravel(), clean.ravel())[0, 1] > 0.8


def test_a_photo_comes_out_like_its_contact_print(enhancer, matcher, photo, contact):
    enhanced = enhancer.enhance(photo, color="rgb")
    assert enhanced[0, 0] == 255 and enhanced.min() == 0
    assert matcher.compare(matcher.template(enhanced), matcher.template(contact)).is_match


def test_no_finger_is_an_error(enhancer, fingerless):
    with pytest.raises(edgefq.NoFingerError, match="no finger"):
        enhancer.enhance(fingerless["wall"], color="rgb")


def test_a_poor_print_is_enhanced_exactly_if_it_gives_a_template(enhancer, matcher, contact):
    def succeeds(job, image):
        with suppress(edgefq.NoFingerError):
            return job(image) is not None
        return False

    blurred = [cv2.GaussianBlur(contact, (0, 0), sigma) for sigma in (1, 3, 4, 5, 8)]
    enhanced = [succeeds(enhancer.enhance, each) for each in blurred]
    assert enhanced == [succeeds(matcher.template, each) for each in blurred]
    assert enhanced[0] and not enhanced[-1]
