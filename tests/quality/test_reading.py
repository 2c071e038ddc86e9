import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

import edgefq
from edgefq import Failure, Feedback
from edgefq.quality.reading import read_quality
from edgefq.runtime.bundle import SHIPPED

Y, X = np.indices((400, 340)) - np.array([200, 170])[:, None, None]
PHASES = {
    "rings": np.hypot(X - 10, Y + 25),
    "herringbone": Y + abs(X % 90 - 45),
    "waves": Y + 14 * np.sin(X / 23),
    "fringes": (np.hypot(X - 120, Y) - np.hypot(X + 120, Y)) / 2,
}


def drawn(name):
    gray = 128 + 90 * np.sin(PHASES[name] * (2 * np.pi / 9))
    return np.where(np.hypot(X / 130, Y / 175) < 1, gray, 255).astype(np.uint8)


def faded(gray, contrast):
    platen = np.random.default_rng(0).normal(248, 1, gray.shape)
    return (platen * (1 - contrast * (1 - gray / 255))).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("name", [*PHASES, "residue"])
def test_what_is_no_finger_gets_no_verdict_and_no_template(assessor, matcher, contact, name):
    image = faded(contact, 0.05) if name == "residue" else drawn(name)
    result = assessor.assess(image, kind="contact")
    assert (result.score, result.failure) == (None, Failure.NO_FINGER)
    assert result.feedback == (Feedback.NO_FINGER,)
    released = edgefq.Matcher("96331eadcfaced4d", backend="cpu")
    for refuse in (matcher.template, released.template, edgefq.Enhancer(matcher.runtime).enhance):
        with pytest.raises(edgefq.NoFingerError):
            refuse(image, kind="contact")


@pytest.mark.parametrize(
    "change",
    [
        lambda gray: faded(gray, 0.14),
        lambda gray: gray[90:298, 60:268],
        lambda gray: cv2.GaussianBlur(gray, (0, 0), 2.5),
    ],
)
def test_faint_small_and_blurred_prints_are_fingers(assessor, matcher, contact, change):
    (finger,) = assessor.assess(change(contact)).fingers
    assert matcher.compare(matcher.template(finger), matcher.template(contact)).is_match


def test_residue_is_no_finger_when_it_is_taken_for_a_photo(assessor, photo):
    (finger,) = assessor.assess(photo, color="rgb").fingers
    crop = finger.source
    gray = crop.region.pixels.astype(np.float32)
    flat = 243 + ((gray - cv2.GaussianBlur(gray, (0, 0), 6)) / 3).clip(-4, 4)
    greasy = replace(crop, region=replace(crop.region, pixels=flat.astype(np.uint8)))
    real, residue = read_quality(assessor.runtime, [crop, greasy])
    assert real.is_finger and residue.acceptable and not residue.is_finger


def test_a_defocused_photo_with_a_moire_is_not_acceptable(assessor, photo):
    y, x = np.indices(photo.shape[:2])
    rings = 5 * np.sin(np.hypot(x - 960, y - 450) * (2 * np.pi / 9))[..., None]
    spoilt = (cv2.GaussianBlur(photo, (0, 0), 8) + rings).clip(0, 255).astype(np.uint8)
    assert not assessor.assess(spoilt, color="rgb").acceptable


def test_a_print_without_its_core_is_acceptable_but_not_enrollable(assessor, contact):
    lenient = edgefq.Assessor(assessor.runtime, threshold=20, enrolment_threshold=20)
    hidden = cv2.circle(contact.copy(), (132, 215), 75, 255, cv2.FILLED)
    whole, coreless = lenient.assess(contact), lenient.assess(hidden)
    assert whole.enrollable and coreless.acceptable and not coreless.enrollable


def test_an_acceptable_finger_gives_a_template_whatever_the_matchers_levels(contact, tmp_path):
    folder = shutil.copytree(SHIPPED, tmp_path / "strict")
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["networks"]["ridges"]["thresholds"]["least_evidence"] = 1e6
    (folder / "manifest.json").write_text(json.dumps(manifest))
    strict = edgefq.Matcher(folder, backend="cpu")
    (finger,) = edgefq.Assessor(strict.runtime).assess(contact).fingers
    assert strict.template(contact) == strict.template(finger)
    with pytest.raises(edgefq.NoFingerError):
        strict.template(edgefq.Assessor(strict.runtime, threshold=100).assess(contact).fingers[0])
