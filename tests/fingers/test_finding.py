import cv2
import numpy as np
import pytest


def overlaps(result, tips):
    found = [
        cv2.fillConvexPoly(np.zeros(tips[0].shape, np.uint8), finger.polygon.astype(np.int32), 1)
        > 0
        for finger in result.fingers
    ]
    return [
        max(((tip & mask).sum() / (tip | mask).sum() for mask in found), default=0) for tip in tips
    ]


@pytest.mark.parametrize(
    ("gesture", "width"),
    [("tip", 380), ("finger", 90), ("thumb", 110), ("together", 85), ("apart", 70), ("open", 48)],
)
@pytest.mark.parametrize("gray", [False, True])
def test_each_gesture_gives_its_tips(assessor, scene, gesture, width, gray):
    scores = []
    for seed in range(3):
        rgb, tips = scene(gesture, width, seed)
        result = assessor.assess(
            cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) if gray else rgb, color="rgb"
        )
        assert result.kind == "photo" and len(result.fingers) <= len(tips)
        scores += overlaps(result, tips)
    assert np.median(scores) > 0.8


@pytest.mark.parametrize("tone", range(1, 11))
def test_every_skin_tone_is_found(assessor, scene, tone):
    rgb, tips = scene("finger", 150, seed=tone, tone=tone)
    assert overlaps(assessor.assess(rgb, color="rgb"), tips)[0] > 0.75


@pytest.mark.parametrize("angle", [37, 90, 180, 250])
def test_the_crop_is_upright_at_any_rotation(assessor, photo, angle):
    (upright,) = assessor.assess(photo, color="rgb").fingers
    turn = cv2.getRotationMatrix2D(upright.polygon.mean(0).tolist(), angle, 1)
    (turned,) = assessor.assess(cv2.warpAffine(photo, turn, (1920, 1080)), color="rgb").fingers
    up, expected = turned.crop_to_image[:, 1], turn[:, :2] @ upright.crop_to_image[:, 1]
    assert up @ expected / np.linalg.norm(up) / np.linalg.norm(expected) > 0.98
    assert abs(turned.score - upright.score) <= 10


@pytest.mark.parametrize("zoom", [0.7, 1, 2.3])
def test_a_photo_of_any_size_is_cropped_near_the_standard_period(assessor, photo, zoom):
    (finger,) = assessor.assess(cv2.resize(photo, None, fx=zoom, fy=zoom), color="rgb").fingers
    step = np.hypot(*finger.crop_to_image[:, 0])
    assert finger.measures.ridge_period / step == pytest.approx(6, rel=0.1)


def test_fingers_come_from_left_to_right(assessor, scene):
    fingers = assessor.assess(scene("apart", 70)[0], color="rgb").fingers
    right = np.mean([finger.crop_to_image[:, 0] for finger in fingers], 0)
    places = [finger.polygon.mean(0) @ right for finger in fingers]
    assert len(places) == 4 and places == sorted(places)


def test_a_slanting_finger_that_touches_the_frame_keeps_its_outline(assessor, photo):
    (upright,) = assessor.assess(photo, color="rgb").fingers
    up = -upright.crop_to_image[:, 1]
    slant = np.degrees(np.arctan2(up[0], -up[1])) - 20
    turn = cv2.getRotationMatrix2D(upright.polygon.mean(0).tolist(), slant, 1)
    turned = cv2.warpAffine(photo, turn, (1920, 1080), borderMode=cv2.BORDER_REPLICATE)
    (whole,) = assessor.assess(turned, color="rgb").fingers
    left, top, width, height = cv2.boundingRect(whole.polygon.astype(np.int32))
    left, top = left + width // 8, max(top - 20, 0)
    part = turned[top : top + height, left : left + width]
    (clipped,) = assessor.assess(part, color="rgb").fingers
    outline = whole.polygon.astype(np.float32)
    corners = (clipped.polygon + np.array([left, top])).tolist()
    assert min(cv2.pointPolygonTest(outline, corner, True) for corner in corners) > -0.06 * width
