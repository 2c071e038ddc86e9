"""Things that go wrong with a photo, one at a time, so that each one's cost can be measured."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from edgefq.quality.faults import Fault
from edgefq.runtime.contract import RIDGE_PERIOD

from .probes import Rng, log_uniform

PHOTO_ZOOM = 1.25
_PERIOD = PHOTO_ZOOM * RIDGE_PERIOD


@dataclass(frozen=True)
class Degradation:
    apply: Callable[[Rng, np.ndarray], np.ndarray]  # to float grey levels
    fault: Fault | None  # None where the person can do nothing about it
    weight: float


def blotted(rng: Rng, gray: np.ndarray) -> np.ndarray:
    """A smudge, or something in front of the finger."""
    height, width = gray.shape
    centre = (rng.uniform(0.25, 0.75) * width, rng.uniform(0.2, 0.8) * height)
    box = (centre, tuple(rng.uniform(0.15, 0.7, 2) * width), rng.uniform(0, 180))
    patch = np.zeros(gray.shape, np.uint8)
    if rng.random() < 0.5:
        cv2.ellipse(patch, box, 1, cv2.FILLED)
    else:
        cv2.fillConvexPoly(patch, cv2.boxPoints(box).astype(np.int32), 1)
    smudged = _blurred(gray, rng.uniform(0.01, 0.03) * width)
    cover = smudged if rng.random() < 0.5 else gray.dtype.type(rng.integers(256))
    return np.where(patch, cover, gray)


def _worn(rng: Rng, gray: np.ndarray) -> np.ndarray:
    """Smooth, wet or greasy skin loses its ridges in places, but keeps a sharp grain."""
    lost = (_field(rng, gray, rng.uniform(50, 130)) + rng.uniform(-0.2, 1.4)).clip(0, 1)
    grain = _field(rng, gray, rng.uniform(1.5, 4)) * log_uniform(rng, 0.003, 0.025)
    return gray + lost * (_blurred(gray, 0.45 * _PERIOD) * (1 + grain) - gray)


def _defocused(rng: Rng, gray: np.ndarray) -> np.ndarray:
    sigma = log_uniform(rng, 0.13, 1.5 if rng.random() < 0.5 else 0.5) * _PERIOD
    if sigma < 0.6 * _PERIOD and rng.random() < 0.3:
        y, x = np.mgrid[-10:11, -10:11]
        return _convolved(gray, (2 * sigma + 0.5 - np.hypot(x, y)).clip(0, 1))
    if rng.random() < 0.2:  # a shallow depth of field
        part = (0.6 * _field(rng, gray, 250) + rng.uniform(0.4, 1.2)).clip(0, 1)
        return gray + part * (_blurred(gray, sigma) - gray)
    return _blurred(gray, sigma)


def _shaken(rng: Rng, gray: np.ndarray) -> np.ndarray:
    half, angle = log_uniform(rng, 0.25, 2.5) * _PERIOD, rng.uniform(0, math.pi)
    y, x = np.indices((2 * math.ceil(half) + 1,) * 2) - math.ceil(half)
    along = x * math.cos(angle) + y * math.sin(angle)
    across = y * math.cos(angle) - x * math.sin(angle)
    return _convolved(gray, (half + 0.5 - abs(along)).clip(0, 1) * (1 - abs(across)).clip(0))


def _dim(rng: Rng, gray: np.ndarray) -> np.ndarray:
    """The phone raises its gain, exposes for longer, and smooths the noise that results."""
    level = _skin_level(gray)
    gray = gray * min(rng.uniform(6, 90) / level, 0.7)
    gray = _blurred(gray, rng.uniform(0.02, 0.22) * _PERIOD)
    return _denoised(rng, gray, log_uniform(rng, 0.6, 4))


def _overexposed(rng: Rng, gray: np.ndarray) -> np.ndarray:
    """Highlights are squeezed well before they clip."""
    level, top = _skin_level(gray), rng.uniform(215, 262)
    exposed = gray * (log_uniform(rng, 1.1, 3) / level)
    return _denoised(rng, top * np.tanh(exposed), log_uniform(rng, 0.5, 1.8))


def _glinting(rng: Rng, gray: np.ndarray) -> np.ndarray:
    y, x = _rows_and_columns(gray)
    row, column = (rng.uniform(0.25, 0.7, 2) * gray.shape).tolist()
    tall, wide = (rng.uniform(20, 110) * rng.uniform(0.7, 1.3, 2)).tolist()
    spot = np.exp(-0.5 * ((y - row) / tall) ** 2) * np.exp(-0.5 * ((x - column) / wide) ** 2)
    return np.minimum(gray + rng.uniform(100, 450) * spot, rng.uniform(240, 270))


def _distant(rng: Rng, gray: np.ndarray) -> np.ndarray:
    scale = rng.uniform(0.18, 0.6)
    return cv2.resize(gray, None, None, scale, scale, cv2.INTER_AREA)


def _noisy(rng: Rng, gray: np.ndarray) -> np.ndarray:
    return gray + log_uniform(rng, 4, 75) * rng.standard_normal(gray.shape, np.float32)


def _compressed(rng: Rng, gray: np.ndarray) -> np.ndarray:
    return np.asarray(cv2.imdecode(as_jpeg(gray, log_uniform(rng, 2, 30)), 0), np.float32)


def _cut_off(rng: Rng, gray: np.ndarray) -> np.ndarray:
    """What lies beyond the frame's edge becomes NaN."""
    y, x = _rows_and_columns(gray)
    angle = rng.integers(4) * math.pi / 2 + rng.normal(0, 0.25)
    beyond = (x - gray.shape[1] / 2) * math.cos(angle) + (y - gray.shape[0] / 2) * math.sin(angle)
    return np.where(beyond > rng.uniform(-70, 90), np.nan, gray)


# In the order in which light meets them.
DEGRADATIONS = (
    Degradation(_worn, Fault.OBSCURED, 0.07),
    Degradation(blotted, Fault.OBSCURED, 0.05),
    Degradation(_glinting, Fault.GLARE, 0.07),
    Degradation(_defocused, Fault.SOFT, 0.2),
    Degradation(_shaken, Fault.SOFT, 0.1),
    Degradation(_dim, Fault.DARK, 0.16),
    Degradation(_overexposed, Fault.GLARE, 0.1),
    Degradation(_distant, Fault.SOFT, 0.07),
    Degradation(_noisy, Fault.DARK, 0.07),
    Degradation(_compressed, None, 0.06),
    Degradation(_cut_off, Fault.PARTIAL, 0.05),
)


def as_jpeg(gray: np.ndarray, quality: float) -> np.ndarray:
    levels = (gray + 0.5).clip(0, 255).astype(np.uint8)
    return cv2.imencode(".jpg", levels, [cv2.IMWRITE_JPEG_QUALITY, min(int(quality), 100)])[1]


def _denoised(rng: Rng, gray: np.ndarray, noise: float) -> np.ndarray:
    """With noise of this deviation; most phones then remove whatever is no stronger."""
    gray = gray + noise * rng.standard_normal(gray.shape, np.float32)
    if rng.random() < 0.25:
        return gray
    smooth = _blurred(gray, rng.uniform(0.3, 0.6) * _PERIOD)
    detail = _blurred(gray, 0.8) - smooth
    power = cv2.blur(detail * detail, (11, 11)).clip(1e-3) ** 2
    return smooth + detail * power / (power + (noise * rng.uniform(0.4, 1.4)) ** 4)


def _rows_and_columns(gray: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = (np.arange(side, dtype=np.float32) for side in gray.shape)
    return rows[:, None], columns[None]


def _skin_level(gray: np.ndarray) -> float:
    height, width = gray.shape
    return max(float(gray[height // 3 : -height // 3, width // 3 : -width // 3].mean()), 1)


def _field(rng: Rng, like: np.ndarray, feature_size: float) -> np.ndarray:
    knots = rng.standard_normal([round(n / feature_size) + 2 for n in like.shape], np.float32)
    return cv2.resize(knots, like.shape[::-1], interpolation=cv2.INTER_CUBIC)


def _blurred(gray: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(gray, (0, 0), sigma)


def _convolved(gray: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    return cv2.filter2D(gray, -1, kernel / kernel.sum())
