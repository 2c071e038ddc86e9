import pickle
import zlib
from contextlib import suppress
from itertools import combinations

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgefq
from edgefq import Template
from edgefq.matching.template import pack_template


@pytest.fixture(scope="module")
def template(matcher, contact):
    return matcher.template(contact)


def test_mates_match_and_strangers_do_not_in_either_order(matcher, prints):
    templates = [(path.name[:4], matcher.template(path)) for path in sorted(prints.glob("*.png"))]
    for (one, a), (other, b) in combinations(templates, 2):
        assert matcher.compare(a, b).is_match is (one == other)
        assert matcher.compare(a, b) == matcher.compare(b, a)


def test_a_photo_matches_its_print_but_its_mirror_image_does_not(matcher, template, photo):
    assert matcher.compare(matcher.template(photo, color="rgb"), template).is_match
    assert not matcher.compare(matcher.template(photo[:, ::-1], color="rgb"), template).is_match


@pytest.mark.parametrize("angle", [20, 55, 90, 180, 230])
def test_a_turned_print_matches(matcher, template, samples, angle):
    other = np.pad(cv2.imread(str(samples / "print_2.png"), cv2.IMREAD_GRAYSCALE), 40, "edge")
    turn = cv2.getRotationMatrix2D((200, 240), angle, 1)
    turned = cv2.warpAffine(other, turn, (400, 480), borderMode=cv2.BORDER_REPLICATE)
    assert matcher.compare(matcher.template(turned), template).is_match


def test_each_finger_of_a_hand_gets_its_own_template(matcher, scene):
    rgb, _ = scene("together", 220, seed=4, shape=(1080, 1920))
    templates = matcher.templates(rgb, color="rgb")
    assert len(templates) == 4 and matcher.template(rgb, color="rgb") in templates
    assert not any(matcher.compare(*pair).is_match for pair in combinations(templates, 2))


@pytest.mark.parametrize("kind", ["auto", "photo", "contact"])
def test_images_without_ridges_are_refused(matcher, fingerless, photo, contact, kind):
    blurred = [cv2.GaussianBlur(image, (0, 0), 7) for image in (photo, contact)]
    y, x = np.mgrid[:400, :400]
    rings = (128 + 100 * np.sin(np.hypot(x - 200, y - 170) / 1.5)).astype(np.uint8)
    for picture in [*fingerless.values(), *blurred, rings]:
        with pytest.raises(edgefq.NoFingerError):
            matcher.template(picture, color="rgb", kind=kind)


def test_a_poor_print_is_not_refused(matcher, template, contact):
    noise = np.random.default_rng(0).normal(0, 12, contact.shape)
    poor = (cv2.GaussianBlur(contact, (0, 0), 1.8) + noise).clip(0, 255).astype(np.uint8)[100:]
    assert matcher.compare(matcher.template(poor), template).is_match


def test_a_stricter_fmr_raises_the_threshold(matcher, template):
    thresholds = [matcher.threshold(fmr) for fmr in (0.1, 1e-3, 3e-4, 1e-4, 1e-6, 1e-9)]
    assert (np.diff(thresholds) > 0).all() and thresholds[3] == matcher.threshold()
    with pytest.raises(edgefq.ArgumentError, match="fmr"):
        matcher.compare(template, template, fmr=0)


def test_templates_of_other_precisions_compare(matcher, template, contact):
    exact = edgefq.Matcher(backend="cpu", precision="fp32").template(contact)
    assert matcher.compare(exact, template).score > 0.9 * matcher.compare(template, template).score


def test_a_template_survives_storage(matcher, template):
    data = template.to_bytes()
    assert len(data) <= 16_000 and repr(template) == f"Template(model_id='{matcher.model_id}')"
    for copy in (Template.from_bytes(bytearray(data)), pickle.loads(pickle.dumps(template))):
        assert copy == template and np.array_equal(copy.embedding, template.embedding)
        assert matcher.compare(copy, template) == matcher.compare(template, template)
    assert template.embedding.shape == (512,)
    assert np.linalg.norm(template.embedding) == pytest.approx(1)


def test_the_format_is_laid_out_as_documented():
    made = pack_template(
        "0123456789abcdef", np.ones(512), np.eye(64)[[0]] - np.eye(64)[[32]], np.array([[3, 5]])
    )
    header = b"EFQT\x02\x00" + bytes.fromhex("0123456789abcdef") + b"\x01\x00"
    assert made.to_bytes()[:-4] == header + b"\x7f" * 512 + b"\x03\x05\x1f" + b"\x88" * 31


@given(st.data())
def test_any_damage_is_refused(template, draw):
    data = bytearray(template.to_bytes())
    place = draw.draw(st.integers(0, len(data) - 1))
    data[place] ^= draw.draw(st.integers(1, 255))
    for damaged in (data, template.to_bytes()[:place], template.to_bytes() + data[: place + 1]):
        with pytest.raises(edgefq.TemplateError):
            Template.from_bytes(damaged)


def test_a_template_carries_its_fingers_name(matcher, template):
    named = Template.from_bytes(template.named(edgefq.FingerName.LEFT_RING).to_bytes())
    assert template.name is None and named.name is edgefq.FingerName.LEFT_RING
    assert named.named(None) == template and named.to_bytes()[15] >> 4 == 9
    assert matcher.compare(named, template) == matcher.compare(template, template)


def test_a_newer_format_is_named(template):
    with pytest.raises(edgefq.TemplateError, match="format 3"):
        Template.from_bytes(b"EFQT\x03" + template.to_bytes()[5:])


@given(st.lists(st.tuples(st.integers(4, 700), st.integers(0, 255)), max_size=9), st.integers(0, 3))
def test_damage_under_a_right_checksum_is_refused_or_harmless(
    matcher, template, changes, cells_cut
):
    body = bytearray(template.to_bytes()[: -4 - 34 * cells_cut])
    for place, value in changes:
        body[place] = value
    with suppress(edgefq.TemplateError):
        forged = Template.from_bytes(body + zlib.crc32(body).to_bytes(4, "little"))
        assert 0 <= matcher.scorer.score(forged, template) <= 100
