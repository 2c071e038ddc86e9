"""Whatever sizes and numbers the image kernels are given, they answer or raise."""

from contextlib import suppress

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from edgefq import _kernels
from edgefq.fingers.crop import Tip
from edgefq.images.frame import Frame
from edgefq.images.region import Pose, Region

SIDES = st.sampled_from([1, 2, 3, 33, 64, 65, 130, 300])
SPECIAL = [np.nan, np.inf, -np.inf, 0, 1e-6, 1e9, -1e9, 1e38]
CHANNELS = {"gray": (1, 0), "bgr": (3, 0), "rgba": (4, 0), "nv12": (1, 2), "uyvy": (2, 4)}


@settings(max_examples=100)
@given(SIDES, SIDES, st.sampled_from(list(CHANNELS)), st.integers(0, 9999))
def test_no_frame_pose_or_map_crashes_a_kernel(height, width, layout, seed):
    rng = np.random.default_rng(seed)

    def numbers(*shape, mean=20, spread=40):
        is_odd = rng.random(shape) < rng.choice([0, 0, 0, 0.01, 0.5])
        return np.where(is_odd, rng.choice(SPECIAL, shape), rng.normal(mean, spread, shape))

    def number(mean):
        return abs(float(numbers(mean=mean, spread=mean)))

    def levels(*shape, below=256):
        return rng.integers(below, size=shape, dtype=np.uint8)[:: rng.choice([1, 1, -1])]

    def region(channels):
        return Region(levels(height, width, channels), tuple(numbers(2, spread=1)), number(1))

    def direction():
        return tuple(numbers(2, mean=0, spread=0.7))

    def polygon():
        return numbers(rng.integers(7), 2)

    def pose():
        return Pose(tuple(numbers(2)), direction(), number(1), (width, height))

    def tip():
        return Tip(polygon(), tuple(numbers(2)), direction(), number(60))

    def maps():
        regions, poses = numbers(3, 20, 30, mean=3, spread=3), numbers(3, 10, 15, mean=1, spread=1)
        return regions, poses, number(0.3), [number(0.2) for _ in range(4)] + [16]

    plane, chroma = CHANNELS[layout]
    frame = Frame(region(plane), (width, height), layout, region(chroma) if chroma else None)
    mask, small = levels(height, width, below=rng.choice([1, 2, 256])), levels(height, width, 4)
    floats = Region(numbers(height, width).astype(np.float32))
    for kernel, *arguments in (
        (_kernels.gray_around, frame, polygon(), number(5), number(3)),
        (_kernels.rgb_view, frame, pose()),
        (_kernels.view, region(1), pose()),
        (_kernels.view_floats, floats, pose()),
        (_kernels.reduced, region(1), number(3)),
        (_kernels.box_around, region(1), polygon(), number(5)),
        (_kernels.outlines_and_centres, mask),
        (_kernels.crop_pixels, region(1), pose(), polygon(), polygon()),
        (_kernels.thumbnail, frame, number(0.5), (width, height)),
        (_kernels.small_tips, frame.size, maps()),
        (_kernels.trace_tips, frame, maps()),
        (_kernels.follow_tips, [tip()], small, small, (height, width), number(0.5)),
        (_kernels.place_tip_crop, frame, tip(), (width, height), number(6)),
        (_kernels.measure_tip, frame, tip(), levels(height, width, 2), mask),
        (_kernels.measure_print, levels(height, width), mask),
        (_kernels.finger_arrays, polygon(), pose(), levels(8 * height, 8, below=2), floats.pixels),
    ):
        with suppress(ValueError):
            kernel(*arguments)
