"""The image kernels against OpenCV."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgefq import _kernels
from edgefq.images import read_frame
from edgefq.images.region import Pose, Region

SEEDS = st.integers(0, 9999)
SIDES = st.sampled_from([1, 2, 3, 31, 34, 64, 67, 130, 300])
CHANNELS = {"rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4}


def random_pose(rng, height, width):
    angle = rng.uniform(0, 2 * np.pi)
    centre = (rng.uniform(-5, width + 5), rng.uniform(-5, height + 5))
    shape = (int(rng.integers(1, 40)), int(rng.choice([1, 15, 48, 224, 300])))
    return Pose(centre, (np.cos(angle), np.sin(angle)), rng.uniform(0.2, 3), shape)


def warped(pixels, pose):
    flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    return cv2.warpAffine(pixels, pose.matrix(), pose.shape[::-1], None, flags, border)


def smooth(rng, *shape):
    """Older versions of OpenCV place samples only to a 32nd of a pixel."""
    return cv2.blur(rng.integers(256, size=shape, dtype=np.uint8), (5, 5))


@given(SIDES, SIDES, SEEDS, st.sampled_from([np.uint8, np.float32]))
def test_a_view_is_a_bilinear_warp_whatever_the_strides(height, width, seed, dtype):
    rng = np.random.default_rng(seed)
    whole = smooth(rng, height + 2, 2 * width).astype(dtype)
    pixels = [whole[1:-1, :width], whole[:-2, ::2], whole[:1:-1, width:]][seed % 3]
    pose = random_pose(rng, height, width)
    expected = warped(pixels.copy(), pose)
    np.testing.assert_allclose(Region(pixels).view(pose).astype(float), expected, atol=2)


@given(SIDES, SIDES, SEEDS, st.sampled_from(list(CHANNELS)))
def test_colours_and_grey_are_opencvs(height, width, seed, layout):
    rng = np.random.default_rng(seed)
    pixels = smooth(rng, height, width, CHANNELS[layout])
    frame, pose = read_frame(pixels, layout), random_pose(rng, height, width)
    gray = cv2.cvtColor(pixels, getattr(cv2, f"COLOR_{layout.upper()}2GRAY"))
    np.testing.assert_allclose(frame.gray().astype(int), gray, atol=1)
    rgb = pixels[..., [layout.index(name) for name in "rgb"]].copy()
    np.testing.assert_allclose(
        _kernels.rgb_view(frame, pose).astype(int), warped(rgb, pose), atol=2
    )


@pytest.mark.parametrize("layout", ["nv12", "nv21", "yuyv", "uyvy"])
def test_video_layouts_are_read_as_opencv_reads_them(layout):
    rng = np.random.default_rng(0)
    shape = (90, 70) if layout.startswith("nv") else (60, 70, 2)
    pattern = rng.integers(70, 180, 2 if layout.startswith("nv") else 4, dtype=np.uint8)
    pixels = np.resize(pattern, shape)
    expected = cv2.cvtColor(pixels, getattr(cv2, f"COLOR_YUV2RGB_{layout.upper()}"))
    frame = read_frame(pixels, layout)
    np.testing.assert_allclose(frame.rgb().astype(int), expected, atol=1)
    luma = pixels[:60] if pixels.ndim == 2 else pixels[..., layout.index("y")]
    np.testing.assert_allclose(frame.gray(), (luma - 16.0) * 255 / 219, atol=0.51)


@given(SIDES, SIDES, SEEDS, st.sampled_from([1, 2, 5]))
def test_a_reduced_part_is_a_copy_that_averages_its_pixels(height, width, seed, coarsest):
    rng = np.random.default_rng(seed)
    gray = rng.integers(256, size=(height, width), dtype=np.uint8)
    part = read_frame(gray).gray_around(rng.uniform(-20, 320, (3, 2)), 4, coarsest)
    (left, top), step, (rows, columns) = map(int, part.corner), int(part.step), part.pixels.shape
    covered = gray[top : top + rows * step, left : left + columns * step]
    means = covered.reshape(rows, step, columns, step).mean((1, 3))
    np.testing.assert_allclose(part.pixels, means, atol=1)
    assert 2 * step > coarsest or min(rows, columns) == 1
    assert step <= coarsest and not np.shares_memory(part.pixels, gray)


@given(SEEDS)
def test_a_fill_holds_the_polygon_and_under_a_pixel_more(seed):
    rng = np.random.default_rng(seed)
    polygon = cv2.convexHull(rng.uniform(-20, 60, (7, 2)).astype(np.float32))[:, 0]
    pose = Pose((20, 20), (0.6, -0.8), 1, (37, 29))
    places = pose.to_frame(np.mgrid[:37, :29][::-1].reshape(2, -1).T).tolist()
    depths = np.array([cv2.pointPolygonTest(polygon, place, True) for place in places])
    mask = pose.fill(polygon[:: rng.choice([1, -1])]).ravel()
    assert mask[depths > 0].all() and not mask[depths < -1].any()


@given(SIDES, SIDES, SEEDS)
def test_outlines_are_the_hulls_of_the_connected_shapes(height, width, seed):
    mask = (smooth(np.random.default_rng(seed), height, width) > 135).view(np.uint8)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    found = _kernels.outlines_and_centres(mask)
    assert len(found) == count - 1
    for (outline, centre), area in zip(found[:3], sorted(stats[1:, 4])[::-1], strict=False):
        own = labels == labels[int(outline[0, 1]), int(outline[0, 0])]
        hull = cv2.convexHull(cv2.findNonZero(own.view(np.uint8))).reshape(-1, 2)
        assert own.sum() == area and set(map(tuple, outline)) == set(map(tuple, hull))
        if (moments := cv2.moments(hull))["m00"]:
            assert np.multiply(centre, moments["m00"]) == pytest.approx(
                (moments["m10"], moments["m01"])
            )
