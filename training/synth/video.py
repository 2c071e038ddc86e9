"""A video made from one picture: the hand comes closer, and the camera hunts for its focus."""

from collections.abc import Iterator

import cv2
import numpy as np

RATE = 30


def approach(
    still: np.ndarray, finger_width: float, seed: int, seconds: float = 3, least_blur: float = 0
) -> Iterator[np.ndarray]:
    """`least_blur` is where the focus settles, in finger widths; 0.03 leaves no ridges."""
    rng = np.random.default_rng(seed)
    size = np.array(still.shape[1::-1])
    arrival, focused = rng.uniform(0.5, 1.2), rng.uniform(0.9, 1.7)
    start, first_scale = rng.normal(0, 0.6 * finger_width, 2), rng.uniform(0.35, 0.6)
    phases, hunts = rng.uniform(0, 2 * np.pi, 3), rng.uniform(0, 2)
    noise = rng.normal(0, 1.5, (size[1] + 64, *still.shape[1:])).round().astype(np.int8)
    for time in np.arange(round(seconds * RATE)) / RATE:
        away = max(1 - time / arrival, 0) ** 2
        tremor = np.sin(2 * np.pi * time * np.array([1.3, 1.7, 0.6]) + phases)
        matrix = cv2.getRotationMatrix2D(size / 2, 1.5 * tremor[2], 1 - (1 - first_scale) * away)
        matrix[:, 2] = matrix[:, 2] + start * away + 0.02 * finger_width * tremor[:2]
        frame = cv2.warpAffine(
            still, matrix, size.tolist(), None, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE
        )
        defocus = 0.04 * max(1 - time / focused, 0) * (1 + 0.6 * np.sin(2 * np.pi * hunts * time))
        if sigma := finger_width * max(defocus, least_blur):
            frame = cv2.GaussianBlur(frame, (0, 0), sigma)
        yield cv2.add(frame, noise[rng.integers(64) :][: size[1]], dtype=cv2.CV_8U)
