import cv2
import numpy as np
import pytest

import edgefq
from edgefq.fingers.prints import crop_print
from edgefq.images import read_frame
from edgefq_training.synth import arrangements as laid

RIGHT = ["RIGHT_INDEX", "RIGHT_MIDDLE", "RIGHT_RING", "RIGHT_LITTLE"]
LEFT = ["LEFT_LITTLE", "LEFT_RING", "LEFT_MIDDLE", "LEFT_INDEX"]


@pytest.fixture(scope="module")
def grays(prints):
    return [cv2.imread(str(prints / f"000{finger}_1.png"), 0) for finger in (1, 3, 4, 6)]


@pytest.fixture(scope="module")
def pads(grays):
    return [laid.pad_of(gray, crop_print(read_frame(gray), None).polygon) for gray in grays]


@pytest.fixture(scope="module")
def mates(matcher, prints):
    return [matcher.template(prints / f"000{finger}_2.png") for finger in (1, 3, 4, 6)]


@pytest.fixture(scope="module")
def mate(matcher, samples):
    return matcher.template(samples / "print_2.png")


def holds(finger, point):
    return cv2.pointPolygonTest(finger.polygon.astype(np.float32), tuple(point), False) > 0


@pytest.mark.parametrize(
    ("count", "gap", "degrees", "joints"),
    [
        (4, 30, 0, False),
        (4, 30, -35, True),
        (4, 20, 90, True),
        (4, 20, 175, True),
        (4, -15, 10, False),
        (3, 0, -8, True),
        (2, -20, 0, False),
    ],
)
def test_a_slap_gives_each_fingertip_upright_and_in_order(
    assessor, matcher, pads, mates, count, gap, degrees, joints
):
    platen, centres = laid.slap(pads[:count], gap, degrees, joints=joints)
    fingers = assessor.assess(platen).fingers
    assert np.array_equal(
        [[holds(x, centre) for centre in centres] for x in fingers], np.eye(count)
    )
    down = np.array([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])
    for finger, pad, centre in zip(fingers, pads, centres, strict=False):
        axis = finger.crop_to_image[:, 1]
        assert axis @ down > 0.9 * np.linalg.norm(axis)
        assert not holds(finger, centre + down * (pad.shape[0] / 2 + 150))
    templates = [matcher.template(finger) for finger in fingers]
    verdicts = [
        [matcher.compare(one, mate).is_match for mate in mates[:count]] for one in templates
    ]
    assert np.array_equal(verdicts, np.eye(count))


@pytest.mark.parametrize(
    ("hand", "count", "names"),
    [
        ("right", 4, RIGHT),
        ("left", 4, LEFT),
        ("thumbs", 2, ["LEFT_THUMB", "RIGHT_THUMB"]),
        ("right", 3, [None] * 3),
        (None, 4, [None] * 4),
    ],
)
def test_a_hand_names_its_fingers_if_all_are_there(assessor, pads, hand, count, names):
    platen, _ = laid.slap(pads[:count], left_hand=hand == "left")
    assert [finger.name for finger in assessor.assess(platen, hand=hand).fingers] == names


@pytest.mark.parametrize(
    ("dpi", "stated"), [(170, None), (270, 500), (363, None), (1200, None), (2000, 500)]
)
def test_the_ridges_set_the_scale(assessor, matcher, contact, mate, dpi, stated):
    (usual,) = assessor.assess(contact).fingers
    (finger,) = assessor.assess(laid.at_dpi(contact, dpi), dpi=stated).fingers
    assert finger.crop_to_image[0, 0] == pytest.approx(usual.crop_to_image[0, 0] * dpi / 500, 0.07)
    assert matcher.compare(matcher.template(finger), mate).is_match


@pytest.mark.parametrize(("dpi", "ink"), [(500, (0, 0, 0)), (300, (130, 50, 40))])
def test_a_print_is_found_among_the_text_of_a_form(assessor, matcher, contact, mate, dpi, ink):
    page, centre = laid.on_form(contact, np.random.default_rng(0), (2400, 2000))
    scan = laid.as_jpeg(laid.inked(laid.at_dpi(page, dpi), ink, (190, 225, 240)), 75)
    result = assessor.assess(scan)
    (finger,) = result.fingers
    assert result.kind == "contact" and holds(finger, centre * dpi / 500)
    assert matcher.compare(matcher.template(finger), mate).is_match


@pytest.mark.parametrize("shade", [1, 0.5])
@pytest.mark.parametrize("paper", [(255, 255, 255), (237, 230, 214)])
def test_a_sensors_image_is_found_between_bars(assessor, matcher, contact, mate, shade, paper):
    frame = laid.inked(laid.between_bars(np.uint8(contact * shade)), (0, 0, 0), paper)
    result = assessor.assess(frame, color="rgb")
    assert result.kind == "contact" and len(result.fingers) == 1
    assert matcher.compare(matcher.template(result.fingers[0]), mate).is_match


@pytest.mark.parametrize("ink", [(40, 50, 160), (200, 30, 40)])
def test_a_print_in_coloured_ink_is_a_print(assessor, contact, ink):
    result = assessor.assess(laid.inked(contact, ink, (250, 250, 245)), color="rgb")
    assert result.kind == "contact" and result.acceptable


def test_a_grey_photo_between_bars_is_still_a_photo(assessor, photo):
    gray = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)[:, 480:1440]
    result = assessor.assess(laid.between_bars(gray))
    assert result.kind == "photo" and len(result.fingers) == 1


def test_a_print_may_fill_a_small_sensor_and_a_tiny_one_is_refused(
    matcher, assessor, contact, mate
):
    assert matcher.compare(matcher.template(contact[96:304, 56:264]), mate).is_match
    tiny = contact[150:246, 112:208]
    result = assessor.assess(tiny)
    assert (result.kind, result.failure) == ("contact", edgefq.Failure.TOO_SMALL)
    with pytest.raises(edgefq.NoFingerError, match="too small"):
        matcher.template(tiny)


def test_a_front_cameras_photo_matches_once_it_is_called_mirrored(matcher, photo, mate):
    for mirrored in (False, True):
        template = matcher.template(photo[:, ::-1], color="rgb", mirrored=mirrored)
        assert matcher.compare(template, mate).is_match == mirrored


def test_a_binarised_photo_matches_once_it_is_called_a_photo(assessor, matcher, photo, mate):
    (finger,) = assessor.assess(photo, color="rgb").fingers
    gray = cv2.GaussianBlur(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), (0, 0), 1)
    binary = cv2.adaptiveThreshold(gray, 255, cv2.ADAPTIVE_THRESH_GAUSSIAN_C, 0, 25, 0)
    binary[cv2.fillConvexPoly(0 * gray, finger.polygon.astype(np.int32), 1) == 0] = 255
    assert matcher.compare(matcher.template(binary, kind="photo"), mate).is_match


@pytest.mark.parametrize(("level", "kept"), [(30, True), (250, False)], ids=["blot", "residue"])
def test_ridges_too_faint_for_the_outline_count_only_in_a_blot(contact, level, kept):
    faint, half = contact.copy(), contact.shape[1] // 2
    faint[:, :half] = level + contact[:, :half] // 64
    crop = crop_print(read_frame(faint), None)
    x, y = (crop.pose.from_frame(np.array([half - 50, len(faint) / 2])) // 8).astype(int)
    assert not crop.mask[8 * y + 4, 8 * x + 4] and crop.cells[y, x] == kept
