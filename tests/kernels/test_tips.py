"""From a frame to measured tips, on drawn fingers and with drawn maps in the finder's place."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgefq import _kernels
from edgefq.fingers.crop import Tip, crop_tip
from edgefq.fingers.following import TipFollower
from edgefq.fingers.thumbnail import thumbnail, thumbnail_scale
from edgefq.images import read_frame
from edgefq.quality.measures import measure

SEEDS, ANGLES = st.integers(0, 9999), st.floats(0, 2 * np.pi)
LEVELS = (0.68, 0.2, 1, -1.5, 16)
WIDE, TALL = (384, 576), (576, 384)
WIDTH, CREASE = 80, -0.7  # pixels; widths from the centre


def direction(angle):
    return float(np.sin(angle)), float(-np.cos(angle))


def along_and_depth(shape, step, centre, up, width=WIDTH):
    """In widths: how far each pixel is from the centre towards the end, and inside the finger."""
    y, x = (np.mgrid[: shape[0] // step, : shape[1] // step].astype(np.float32) + 0.5) * step - 0.5
    x, y = (x - centre[0]) / width, (y - centre[1]) / width
    along, aside = x * up[0] + y * up[1], x * up[1] - y * up[0]
    return along, 0.5 - np.hypot(aside, np.maximum(along - 0.25, 0))


def picture(shape, centres, up, width=WIDTH, skin=(200, 150, 120)):
    depth = np.max([along_and_depth(shape, 1, each, up, width)[1] for each in centres], 0)
    cover = np.clip(depth * width + 0.5, 0, 1)[..., None]
    return (cover * np.subtract(skin, 70, dtype=np.float32) + 70.5).astype(np.uint8)


def maps(shape, centres, up, width=WIDTH):
    scale = thumbnail_scale(shape)
    layers = []
    for centre in centres:
        along, depth = along_and_depth(shape, round(2 / scale), centre, up, width)
        tip = np.minimum(depth, along - CREASE)
        layers.append([30 * depth, 30 * tip, 200 * np.minimum(depth - 0.25, tip)])
    regions = np.max(layers, 0).astype(np.float32)
    pose = [*up, np.log(width * scale)]
    if shape == TALL:
        regions, pose = regions.transpose(0, 2, 1), [pose[1], pose[0], pose[2]]
    return (
        regions,
        np.ones((3, 32, 48), np.float32) * np.float32(pose)[:, None, None],
        scale,
        LEVELS,
    )


def traced(rgb, *drawn):
    frame = read_frame(rgb, "rgb")
    return [Tip(*fields) for fields in _kernels.trace_tips(frame, maps(rgb.shape[:2], *drawn))]


@settings(max_examples=10)
@given(st.integers(20, 900), st.integers(20, 900), SEEDS)
def test_a_thumbnail_takes_sixteen_samples_a_pixel(height, width, seed):
    bgr = np.random.default_rng(seed).integers(256, size=(height, width, 3), dtype=np.uint8)
    size = [round(side * thumbnail_scale((width, height))) for side in (width, height)]
    double = cv2.resize(bgr.astype(np.float32), (2 * size[0], 2 * size[1]))
    expected = cv2.resize(double, size, interpolation=cv2.INTER_AREA)[..., ::-1]
    expected = expected.transpose(1, 0, 2) if height > width else expected
    found, (rows, columns) = thumbnail(read_frame(bgr, "bgr")), expected.shape[:2]
    np.testing.assert_allclose(found[:rows, :columns, :3], expected, atol=3)
    assert (found[:rows, :columns, 3] == 255).all()
    assert not found[rows:].any() and not found[:, columns:].any()


@settings(max_examples=5)
@given(ANGLES, st.sampled_from([WIDE, TALL]))
def test_touching_fingers_are_traced_apart_from_left_to_right(angle, shape):
    up = direction(angle)
    right = np.array([-up[1], up[0]])
    centres = [(190, 200) + side * WIDTH * right for side in (-0.5, 0.5)]
    tips = traced(picture(shape, centres, up), centres, up)
    assert len(tips) == 2
    for tip, centre in zip(tips, centres, strict=True):
        assert tip.up == pytest.approx(up, abs=1e-3) and tip.width == pytest.approx(WIDTH)
        aside, along = ((tip.polygon - centre) @ axis / WIDTH for axis in (right, up))
        extent = [aside.min(), aside.max(), along.min(), along.max()]
        assert extent == pytest.approx([-0.5, 0.5, CREASE, 0.75], abs=0.07)


def test_a_doubtful_tip_has_to_be_as_smooth_as_skin():
    up, centres = (0, -1), [(200, 200)]
    smooth, (sure, *rest) = picture(WIDE, centres, up), maps(WIDE, centres, up)
    doubtful = np.stack([*sure[:2], sure[2].clip(max=1.2)])
    slatted = smooth // np.uint8(1 + 2 * (np.arange(WIDE[0]) // 4 % 2))[:, None, None]
    counts = [
        len(_kernels.trace_tips(read_frame(rgb, "rgb"), (regions, *rest)))
        for rgb, regions in ((smooth, doubtful), (slatted, sure), (slatted, doubtful))
    ]
    assert counts == [1, 1, 0]


def test_a_dark_thing_far_from_a_bright_finger_is_left_out():
    up, centres = (0, -1), [(100, 200), (450, 200)]
    rgb = picture(WIDE, centres, up)
    assert len(traced(rgb, centres, up)) == 2
    rgb[:, 300:] //= 4
    (tip,) = traced(rgb, centres, up)
    assert tip.centre[0] == pytest.approx(100, abs=2)


@pytest.mark.parametrize("shape", [WIDE, TALL])
def test_only_small_fingers_call_for_a_closer_look(shape):
    assert _kernels.small_tips(shape[::-1], maps(shape, [(100, 250)], (0, -1))) is None
    places, margin = _kernels.small_tips(shape[::-1], maps(shape, [(100, 250)], (0, -1), 30))
    assert places.mean(0) == pytest.approx((100, 250), abs=6) and margin == pytest.approx(75)


@settings(max_examples=5)
@given(ANGLES)
def test_measures_see_blur_glare_and_a_cut_outline(angle):
    def measured(rgb, centre):
        frame = read_frame(rgb, "rgb")
        return measure(frame, crop_tip(frame, *traced(rgb, [centre], up)))

    up, middle = direction(angle), (280, 190)
    sharp = measured(rgb := picture(WIDE, [middle], up), middle)
    assert (sharp.cut_off, sharp.glare) == (0, 0) and sharp.edge_blur < 0.025
    assert sharp.brightness == pytest.approx(200 / 255, abs=0.03)
    blurred = measured(cv2.GaussianBlur(rgb, (0, 0), 3), middle)
    assert blurred.edge_blur == pytest.approx(3 * np.sqrt(2 * np.pi) / WIDTH, rel=0.3)
    assert measured(picture(WIDE, [middle], up, skin=(250, 150, 120)), middle).glare > 0.85
    up, edge = (0, -1), (280, 20)
    assert measured(picture(WIDE, [edge], up), edge).cut_off > 0.3


@pytest.mark.parametrize("period", [4.5, 7, 10, 17])
def test_a_crop_has_its_ridges_at_the_standard_period(period):
    width, (y, x) = 40 * period, np.mgrid[:1100, :1000]
    gray = (128 + 40 * np.sin(2 * np.pi * np.hypot(x, y) / period)).astype(np.uint8)
    outline = (500, 550) + width * np.array([(-0.5, -0.7), (0.5, -0.7), (0.5, 0.7), (-0.5, 0.7)])
    crop = crop_tip(read_frame(gray), Tip(outline, (500, 550), (0, -1), width))
    assert crop.ridge_period == pytest.approx(period, rel=0.03)
    assert crop.pose.step == pytest.approx(period / 6, rel=0.02)
    assert crop.gray.mean() == pytest.approx(127.5, abs=1) and crop.gray.std() > 8


def following(shape, up, centre=(190, 200)):
    """The tip in a first frame, and what gives the tips that are followed into another."""
    first, follower = picture(shape, [centre], up), TipFollower()
    (tip,) = traced(first, [centre], up)
    follower.remember(shape[::-1], thumbnail(read_frame(first, "rgb")), [tip])
    return tip, lambda rgb: follower.follow(shape[::-1], thumbnail(read_frame(rgb, "rgb")))


@settings(max_examples=5)
@given(ANGLES, st.sampled_from([WIDE, TALL]), SEEDS)
def test_a_tip_is_followed_through_noise_and_a_tremor(angle, shape, seed):
    rng, up = np.random.default_rng(seed), direction(angle)
    (first, follow), shift = following(shape, up), rng.uniform(-1.5, 1.5, 2)
    moved = picture(shape, [shift + np.array([190, 200])], up)
    (tip,) = follow(moved - 4 + rng.integers(9, size=moved.shape, dtype=np.uint8))
    np.testing.assert_allclose(tip.polygon, first.polygon + shift, atol=0.5)


@pytest.mark.parametrize(
    "changed",
    [
        lambda: picture(WIDE, [(200, 200)], (0, -1)),
        lambda: picture(WIDE, [(190, 200)], direction(0.15)),
        lambda: picture(WIDE, [(190, 200)], (0, -1), width=1.1 * WIDTH),
        lambda: picture(WIDE, [(190, 200), (450, 430)], (0, -1)),
        lambda: picture(WIDE, [(190, 200)], (0, -1)) // 2,
        lambda: np.full((*WIDE, 3), 70, np.uint8),
    ],
    ids=["moved", "turned", "nearer", "another finger's end", "darker", "gone"],
)
def test_any_other_change_is_left_to_the_finder(changed):
    assert following(WIDE, (0, -1))[1](changed()) == []


def test_the_finder_sees_every_fifth_frame_and_all_with_a_cut_tip():
    follow, still = following(WIDE, (0, -1))[1], picture(WIDE, [(190, 200)], (0, -1))
    assert [len(follow(still)) for _ in range(5)] == [1, 1, 1, 1, 0]
    assert following(WIDE, (0, -1), (190, 30))[1](picture(WIDE, [(190, 30)], (0, -1))) == []
