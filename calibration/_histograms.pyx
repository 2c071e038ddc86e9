# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""The loops of calibration: counting magnitudes, and searching for the bin at which to clip."""

from libc.math cimport INFINITY, fabsf, log
from libc.stdint cimport int32_t, int64_t

import numpy as np

cdef enum:
    CHUNK = 1024
    TALLIES = 4


def count_magnitudes(const float[::1] values, float width, int64_t[::1] counts):
    """Adds to bins of this width. Zeros are left out: every range holds them exactly."""
    cdef Py_ssize_t bins = counts.shape[0], total = values.shape[0], start = 0, size, i, tally
    cdef float per_width = 1 / width, last = bins - 1, position
    cdef int32_t chunk[CHUNK]
    # Runs of one value are common, and would each wait for the last to be stored.
    cdef int64_t[:, ::1] tallies = np.zeros((TALLIES, bins + 1), np.int64)
    if bins == 0 or not 0 < per_width < INFINITY:
        raise ValueError("expected some bins, of a positive width")
    with nogil:
        while start < total:
            size = min(<Py_ssize_t>CHUNK, total - start)
            for i in range(size):
                position = fabsf(values[start + i]) * per_width
                position = position if position < last else last
                chunk[i] = <int32_t>position + (values[start + i] != 0)
            for i in range(size):
                tallies[i % TALLIES, chunk[i]] += 1
            start += size
        for tally in range(TALLIES):
            for i in range(bins):
                counts[i] += tallies[tally, i + 1]


def least_squared_error(const int64_t[::1] counts, int levels):
    """The number of bins to keep so that rounding and clipping cost least together."""
    cdef Py_ssize_t bins = counts.shape[0], kept, best = bins
    cdef double inside = 0, outside = 0, first_moment = 0, second_moment = 0
    cdef double centre, step, error, least = INFINITY
    for kept in range(bins):
        inside += counts[kept]
    for kept in range(bins, 0, -1):
        step = <double>kept / levels
        error = inside * step * step / 12
        error += second_moment - 2.0 * kept * first_moment + <double>kept * kept * outside
        if error < least:
            least, best = error, kept
        centre = kept - 0.5
        inside -= counts[kept - 1]
        outside += counts[kept - 1]
        first_moment += counts[kept - 1] * centre
        second_moment += counts[kept - 1] * centre * centre
    return best


def least_divergence(const int64_t[::1] counts, int levels):
    """The number of bins to keep so that the clipped distribution loses least in rounding.

    The loss is the Kullback-Leibler divergence, from running sums over each level's bins.
    """
    cdef Py_ssize_t bins = counts.shape[0], kept, level, low, high, i, best = bins
    cdef double[:, ::1] sums = np.zeros((3, bins + 1))
    cdef double total, clipped, mass, used, edge, divergence, least = INFINITY
    if levels < 1:
        raise ValueError("expected at least one level")
    for i in range(bins):
        sums[0, i + 1] = sums[0, i] + counts[i]
        sums[1, i + 1] = sums[1, i] + (counts[i] > 0)
        sums[2, i + 1] = sums[2, i] + x_log_x(counts[i])
    total = sums[0, bins]
    with nogil:
        for kept in range(levels, bins + 1):
            edge, clipped = counts[kept - 1], total - sums[0, kept]
            if edge == 0:
                continue
            divergence = sums[2, kept - 1] + x_log_x(edge + clipped)
            for level in range(levels):
                low, high = level * kept // levels, (level + 1) * kept // levels
                mass, used = sums[0, high] - sums[0, low], sums[1, high] - sums[1, low]
                if mass > 0:
                    divergence -= (mass + clipped * (high == kept)) * log(mass / used)
            divergence = divergence / total + log(sums[0, kept] / total)
            if divergence <= least:
                least, best = divergence, kept
    return best


cdef inline double x_log_x(double x) noexcept nogil:
    return x * log(x) if x > 0 else 0
