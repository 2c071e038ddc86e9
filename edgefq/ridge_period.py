"""The distance between ridges, from the spectra of a few patches. It stands in for a dpi."""

import cv2
import numpy as np

_SIDE = 64
_FINEST_PERIOD = 2.4
_LEAST_PROMINENCE = 3.6  # a peak's power over the mean at its frequency; noise reaches about 3
_LEAST_PATCHES = 3

# Half of a windowed Fourier transform, as matrices: at this size they beat an FFT.
_ROW_CYCLES, _COLUMN_CYCLES = np.arange(-1, 28), np.arange(-28, 28)
_CYCLES = np.hypot(_ROW_CYCLES[:, None], _COLUMN_CYCLES).astype(np.float32)
_RING = np.rint(_CYCLES).astype(np.intp).ravel()
_RING_MEAN = np.eye(_RING.max() + 1, dtype=np.float32)[_RING] / np.bincount(_RING).astype("f4")


def _waves(cycles: np.ndarray) -> np.ndarray:
    phase = 2 * np.pi / _SIDE * np.outer(cycles, np.arange(_SIDE))
    window = np.hanning(_SIDE + 1)[:-1]
    return (np.concatenate([np.cos(phase), np.sin(phase)]) * window).astype(np.float32)


_ROW_WAVES, _COLUMN_WAVES = _waves(_ROW_CYCLES), _waves(_COLUMN_CYCLES).T.copy()


def ridge_period(gray: np.ndarray, centres: np.ndarray, low: float, high: float) -> float | None:
    """The typical period around `centres` (x, y), or None if none shows from `low` to `high`."""
    if min(gray.shape) < _SIDE or len(centres) < _LEAST_PATCHES:
        return None
    power = _spectra(gray, centres)
    # Pooling neighbours gathers a peak that curved ridges have spread, and steadies the noise.
    pooled = cv2.blur(power.reshape(-1, power.shape[2]), (3, 3)).reshape(len(power), -1)
    ring_mean = power.reshape(len(power), -1) @ _RING_MEAN

    # A straight edge is strongest at the lowest frequency searched, so that one is a decoy.
    band = (_SIDE / high - 1 <= _CYCLES) & (_SIDE / max(low, _FINEST_PERIOD) >= _CYCLES)
    band[[0, -1]] = band[:, [0, -1]] = False
    # Shading has most of its power at low frequencies; weighting by frequency offsets that.
    peaks = (pooled * (band * _CYCLES).ravel()).argmax(1)

    periods = []
    for patch, peak in enumerate(peaks.tolist()):
        row, column = divmod(peak, power.shape[2])
        prominent = pooled[patch, peak] > _LEAST_PROMINENCE * ring_mean[patch, _RING[peak]] + 1
        if prominent and band[row, column] and _CYCLES[row, column] >= _SIDE / high:
            near = np.s_[row - 1 : row + 2, column - 1 : column + 2]
            weights = power[patch][near]
            periods.append(_SIDE * float(weights.sum() / np.vdot(weights, _CYCLES[near])))
    if len(periods) < _LEAST_PATCHES:
        return None
    trim = len(periods) // 4
    middle = sorted(periods)[trim : len(periods) - trim]
    return sum(middle) / len(middle)


def _spectra(gray: np.ndarray, centres: np.ndarray) -> np.ndarray:
    last = np.array(gray.shape[::-1]) - _SIDE
    starts = np.minimum(np.maximum(centres - _SIDE // 2, 0), last).astype(int).tolist()
    patches = np.array([gray[y : y + _SIDE, x : x + _SIDE] for x, y in starts], np.float32)
    patches -= patches.mean((1, 2), keepdims=True)  # or brightness would drown coarse ridges
    terms = _ROW_WAVES @ patches @ _COLUMN_WAVES
    rows, columns = _CYCLES.shape
    real = terms[:, :rows, :columns] - terms[:, rows:, columns:]
    imaginary = terms[:, :rows, columns:] + terms[:, rows:, :columns]
    return real * real + imaginary * imaginary
