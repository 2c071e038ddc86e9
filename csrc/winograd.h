// Winograd's F(4 x 4, 3 x 3), after Lavin and Gray, scaled to integers so that nothing is rounded.
// Each function transforms one row or column; a tile takes it along both.
#pragma once

#include <cstdint>

namespace edgefq::winograd {

constexpr int kSide = 6, kPlaces = kSide * kSide;  // of a transformed tile

// Levels within 255 of zero grow at most 100 times, and so fit 16 bits.
template <class T>
void transform_input(const T (&d)[kSide], T (&v)[kSide]) {
  const T even = d[4] - d[2], odd = (d[3] - d[1]) * 2;
  const T steep_even = d[4] - d[2] * 4, steep_odd = d[3] - d[1] * 4;
  v[0] = (d[0] - d[2]) * 4 + even;
  v[1] = steep_even + steep_odd;
  v[2] = steep_even - steep_odd;
  v[3] = even + odd;
  v[4] = even - odd;
  v[5] = d[5] - d[3] - odd * 2;
}

// 24 times the usual transform, so that it has no fractions. The last value is only 6 times, to fit 16 bits.
inline void transform_weights(const int (&g)[3], int (&u)[kSide]) {
  u[0] = 6 * g[0];
  u[1] = -4 * (g[0] + g[1] + g[2]);
  u[2] = -4 * (g[0] - g[1] + g[2]);
  u[3] = g[0] + 2 * g[1] + 4 * g[2];
  u[4] = g[0] - 2 * g[1] + 4 * g[2];
  u[5] = 6 * g[2];
}

template <class T>
void transform_output(const T (&m)[kSide], T (&y)[4]) {
  const T near_sum = m[1] + m[2], near_difference = m[1] - m[2], far_sum = m[3] + m[4], far_difference = m[3] - m[4];
  y[0] = m[0] + near_sum + far_sum;
  y[1] = near_difference + far_difference * 2;
  y[2] = near_sum + far_sum * 4;
  y[3] = near_difference + far_difference * 8 + m[5] * 4;
}

// A result is 24 * 24 = 9 * 64 times the sum, modulo 2^32. Nine has an inverse there, which leaves 26 bits.
constexpr int kLargestSum = (1 << 25) - 1;

inline uint32_t unscaled(uint32_t result) {
  constexpr uint32_t kInverseOfNine = 0x38E38E39;
  return uint32_t(int32_t(result * kInverseOfNine) >> 6);
}

}  // namespace edgefq::winograd
