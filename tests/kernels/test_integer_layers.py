"""The quantised layers, against the definition of each in NumPy."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgefq import _kernels

UNCHANGED = list(range(256))
SIDES, ZEROS = st.integers(4, 23), st.sampled_from([0, 3, 128, 255])
# Side, stride and padding. The first takes Winograd's method where the channels allow.
FILTERS = st.sampled_from([(3, 1, 1), (3, 1, 1), (3, 2, 1), (3, 1, 0), (1, 1, 0), (8, 4, 2)])


def convolved(levels, weights, biases, multipliers, stride, padding, zero):
    padded = np.pad(levels.astype(int), [(padding, padding), (padding, padding), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, weights.shape[2:], (0, 1))
    sums = np.einsum("yxcij,ocij->yxo", windows[::stride, ::stride], weights) + biases
    return (np.rint(np.float32(sums) * np.float32(multipliers)) + zero).clip(0, 255)


def random_layer(rng, inputs, outputs, side=3, stride=1, padding=1, zero=128):
    weights = rng.integers(-128, 128, (outputs, inputs, side, side), np.int8)
    multipliers = rng.uniform(0.002, 0.01, outputs) / side / inputs**0.5
    biases = rng.integers(-9999, 9999, outputs)
    return weights, biases.tolist(), multipliers.tolist(), stride, padding, zero


@settings(max_examples=40)
@given(SIDES, SIDES, st.sampled_from([2, 16, 48]), FILTERS, ZEROS, ZEROS, st.integers(0, 999))
def test_a_convolution_is_exact(height, width, inputs, filters, image_zero, zero, seed):
    rng = np.random.default_rng(seed)
    image = rng.integers(256, size=(height, width, inputs), dtype=np.uint8)
    layer = random_layer(rng, inputs, 32, *filters, zero)
    layers = _kernels.IntegerLayers(image.shape, UNCHANGED, image_zero)
    layers.finish([layers.convolve(0, *layer)])
    expected = convolved(image.astype(int) - image_zero, *layer)
    np.testing.assert_array_equal(layers.run(image)[0][0], expected)


@pytest.mark.parametrize("inputs", [112, 128])  # the largest sums of Winograd's method, and larger
@pytest.mark.parametrize("pattern", [[1] * 6, [1, 0, 0, 1, 1, 0], [0, 1, 1, 0, 0, 1]])
def test_the_largest_sums_do_not_overflow(inputs, pattern):
    plane = 255 * np.equal.outer(pattern, pattern)
    image = np.pad(plane, (3, 3)).astype(np.uint8)[..., None].repeat(inputs, 2)
    weights = np.int8([-128, 127] * 8)[:, None, None, None] * np.ones((inputs, 3, 3), np.int8)
    layer = (weights, [0] * 16, [3e-6] * 16, 1, 1, 128)
    layers = _kernels.IntegerLayers(image.shape, UNCHANGED, 0)
    layers.finish([layers.convolve(0, *layer)])
    np.testing.assert_array_equal(layers.run(image)[0][0], convolved(image, *layer))


def test_threads_share_a_network_with_a_skip_and_reused_buffers():
    rng = np.random.default_rng(0)
    images = rng.integers(256, size=(6, 10, 14, 16), dtype=np.uint8)
    down, *others = (random_layer(rng, 16, 16, stride=stride) for stride in (2, 1, 1, 1))
    layers = _kernels.IntegerLayers(images.shape[1:], UNCHANGED[::-1], 100)
    last = coarse = layers.convolve(0, *down)
    for layer in others:
        last = layers.convolve(last, *layer)
    layers.finish([coarse, layers.add(0, layers.upsample(last), 0.5, 1.25, 90)])
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(layers.run, images))
    for image, (first, second) in zip(images, results, strict=True):
        levels = 155 - image.astype(int)
        np.testing.assert_array_equal(first[0], expected := convolved(levels, *down))
        for layer in others:
            expected = convolved(expected - 128, *layer)
        total = 0.5 * levels + 1.25 * (expected - 128).repeat(2, 0).repeat(2, 1) + 90
        np.testing.assert_array_equal(second[0], np.rint(total).clip(0, 255))


def test_what_does_not_fit_is_refused():
    rng, image = np.random.default_rng(0), np.zeros((4, 4, 16), np.uint8)
    layers = _kernels.IntegerLayers(image.shape, UNCHANGED, 0)
    half = layers.convolve(0, *random_layer(rng, 16, 16, stride=2))
    unfit = [{"padding": 3}, {"stride": 0}, {"side": 8}, {"zero": 256}, {"inputs": 32}]
    for change in [*unfit, {"outputs": 24}]:
        with pytest.raises(ValueError):
            layers.convolve(0, *random_layer(rng, **{"inputs": 16, "outputs": 16} | change))
    for call in (
        lambda: layers.add(0, half, 1, 1, 0),
        lambda: layers.upsample(-1),
        lambda: layers.finish([2]),
        lambda: layers.run(image),
        lambda: layers.finish([half]) or layers.upsample(0),
        lambda: layers.run(image[1:]),
    ):
        with pytest.raises(ValueError):
            call()
