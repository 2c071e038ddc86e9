import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgefq import _kernels
from edgefq.fingers.prints import crop_prints
from edgefq.images.frame import Frame

SEEDS = st.integers(0, 999)
SIDES = st.sampled_from([1, 2, 7, 13, 63, 64, 65, 130, 401])


def arches(shape, period, centres, ground=240):
    """Fingertips 30 periods wide and 44 long, whose ridges curl around a point below the middle."""
    y, x = np.indices(shape, np.float32) / np.float32(period)
    gray = np.broadcast_to(np.float32(ground), shape)
    for across, down in np.divide(centres, period).tolist():
        inside = abs((x - across) / 15) ** 3 + abs((y - down) / 22) ** 3 < 1
        wave = np.cos(2 * np.pi * np.hypot(x - across, y - down - 6))
        gray = np.where(inside, ground * (0.6 + 0.3 * wave), gray)
    return gray.astype(np.uint8)


def middle(crop):
    return (crop.polygon.min(0) + crop.polygon.max(0)) / 2


@given(st.floats(np.log(2.8), np.log(30)), SEEDS, st.booleans())
def test_a_print_is_found_at_any_scale_and_place_and_either_tone(log_period, seed, inverted):
    period, rng = math.exp(log_period), np.random.default_rng(seed)
    centre = rng.uniform((18, 25), (27, 31)) * period
    gray = arches((round(56 * period), round(45 * period)), period, [centre])
    (crop,) = crop_prints(Frame.of(255 - gray if inverted else gray), None)
    assert crop.ridge_period == pytest.approx(period, rel=0.05)
    assert middle(crop) == pytest.approx(centre, abs=1.5 * period)
    assert crop.area == pytest.approx(1170, rel=0.4)
    assert crop.gray[0, 0] > 200


@given(st.integers(2, 4), st.floats(27, 40), SEEDS)
def test_fingers_are_parted_even_where_they_overlap(count, spacing, seed):
    downs = np.random.default_rng(seed).uniform(28, 40, count)
    centres = 6 * np.c_[20 + spacing * np.arange(count), downs]
    crops = crop_prints(Frame.of(arches((420, 1000), 6, centres)), None)
    assert np.array([middle(crop) for crop in crops]) == pytest.approx(centres, abs=24)


def test_a_shaded_ground_is_no_part_of_a_print():
    ground = np.linspace(250, 60, 170)
    (crop,) = crop_prints(Frame.of(arches((220, 170), 3.5, [(85, 110)], ground)), None)
    assert np.ptp(crop.polygon, axis=0) == pytest.approx([105, 154], rel=0.2)


@given(SIDES, SIDES, SEEDS, st.sampled_from([0.01, 1, 3]))
def test_any_picture_gives_outlines_within_it(height, width, seed, blur):
    rng = np.random.default_rng(seed)
    noise = cv2.GaussianBlur(rng.normal(size=(height, width)), (0, 0), blur)
    stripes = np.sin(np.arange(width) / rng.uniform(0.3, 4)) * rng.choice([0, 0.5])
    frame = Frame.of((128 + 300 * (noise + stripes)).clip(0, 255).astype(np.uint8))
    assert all(0 <= share <= 1 for share in _kernels.tones(frame))
    spare = min(height, width) == 1  # a single line has no area to clip to
    for crop in crop_prints(frame, None):
        assert (crop.polygon > -1).all() and (crop.polygon <= (width + spare, height + spare)).all()


def test_ink_has_no_shading_and_a_lit_shape_has_little_else():
    ink = arches((400, 400), 8, [(200, 200)])
    shading, _, blank = _kernels.tones(Frame.of(ink))
    assert shading < 0.04 and blank == pytest.approx(0.5, abs=0.15)
    assert _kernels.tones(Frame.of(cv2.GaussianBlur(ink, (0, 0), 9)))[0] > 0.6


@given(st.tuples(*[st.integers(120, 255)] * 3))
def test_shades_of_one_colour_have_one_tint(paper):
    shades = (np.linspace(0.2, 1, 96)[:, None, None] * np.ones((96, 1)) * paper).astype(np.uint8)
    from_grey, from_lightest, _ = _kernels.tints(Frame.of(shades, "rgb"))
    assert from_lightest <= 3 and from_grey == pytest.approx(0.94 * np.ptp(paper), abs=4)
    shades[:48, :48] = (200, 20, 20)
    assert _kernels.tints(Frame.of(shades, "rgb"))[1] > 20


def test_an_ink_on_a_paper_is_a_blend_and_a_third_colour_is_not():
    blends = np.linspace((40, 50, 160), (250, 240, 200), 96)[:, None].repeat(96, 1).astype(np.uint8)
    assert _kernels.tints(Frame.of(blends, "rgb"))[2] <= 2
    blends[32:64, :48] = (200, 130, 60)
    assert _kernels.tints(Frame.of(blends, "rgb"))[2] > 60
