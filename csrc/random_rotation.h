// One fixed rotation that looks random. After it, any vector's values are spread evenly and its
// rounding errors owe nothing to the query, which is what the index's error margin rests on.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace edgefq {

// The Hadamard transform of whole rows of 16, unscaled.
inline void mix_rows(float* values, int size) {
  for (int span = 16; span < size; span *= 2)
    for (int start = 0; start < size; start += 2 * span) {
      float* __restrict a = values + start;
      float* __restrict b = a + span;
      for (int i = 0; i < span; ++i) {
        const float difference = a[i] - b[i];
        a[i] += b[i], b[i] = difference;
      }
    }
}

// Pairing neighbours four times over is the transform within each row, followed by a shuffle.
inline void mix_neighbours(const float* __restrict from, float* __restrict to, int size) {
  for (int i = 0; i < size / 2; ++i) to[i] = from[2 * i] + from[2 * i + 1], to[size / 2 + i] = from[2 * i] - from[2 * i + 1];
}

// Pads to `size`, a power of two from 64 to 4096. False if the vector has no direction.
inline bool rotated_unit(const float* vector, int dimensions, int size, float* unit) {
  alignas(64) float other[4096];
  std::fill(std::copy(vector, vector + dimensions, unit), unit + size, 0.0f);
  double lanes[16] = {}, square = 0;
  for (int start = 0; start < size; start += 16)
#pragma GCC unroll 1
    for (int i = 0; i < 16; ++i) lanes[i] += double(unit[start + i]) * unit[start + i];
  for (double lane : lanes) square += lane;
  if (!(square > 0 && std::isfinite(square))) return false;

  const double scale = 1 / (std::sqrt(square) * size);
  for (int i = 0; i < size; ++i) unit[i] = float(unit[i] * scale);
  for (uint32_t round = 1; round <= 2; ++round) {
    for (int i = 0; i < size; ++i) {
      uint32_t hash = (uint32_t(i) + (round << 12)) * 0x9E3779B1u;
      hash = (hash ^ hash >> 15) * 0x85EBCA77u;
      unit[i] = hash >> 31 ? -unit[i] : unit[i];
    }
    mix_rows(unit, size);
    for (int pass = 0; pass < 2; ++pass) mix_neighbours(unit, other, size), mix_neighbours(other, unit, size);
  }
  return true;
}

}  // namespace edgefq
