#include "cells.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <tuple>

#include "dispatch.h"

namespace edgefq {
namespace {

constexpr int kHalf = kDescriptorSize / 2;

// Rounds to nearest in a way that vectorises, for values above -64.
inline int32_t rounded(float value) { return int32_t(value + 64.5f) - 64; }

}  // namespace

void pack_cells(const float* descriptors, const uint8_t* places, int count, uint8_t* stored) {
  dispatch([&] {
    for (int cell = 0; cell < count; ++cell) {
      const float* __restrict values = descriptors + cell * kDescriptorSize;
      uint8_t* __restrict row = stored + cell * kCellBytes;
      // The bits of floats without their signs sort as the floats do, and integers vectorise.
      int32_t bits[kDescriptorSize], most = 0;
      std::memcpy(bits, values, sizeof bits);
      for (int32_t each : bits) most = std::max(most, each & 0x7fffffff);
      float peak;
      std::memcpy(&peak, &most, sizeof peak);
      uint8_t levels[kDescriptorSize];
      std::memset(levels, kStoredZero, sizeof levels);
      if (std::isfinite(peak)) {
        const float scale = (kStoredZero - 1) / (peak + 1e-12f);
        for (int k = 0; k < kDescriptorSize; ++k) levels[k] += uint8_t(rounded(values[k] * scale));
      }
      row[0] = places[2 * cell], row[1] = places[2 * cell + 1];
      for (int k = 0; k < kHalf; ++k) row[2 + k] = uint8_t(levels[k] | levels[kHalf + k] << 4);
    }
  });
}

Cells::Cells(const uint8_t* stored, int count, const Projection& projection)
    : places_(2 * count), descriptors_(count * kProjectedSize) {
  std::memset(grid_, -1, sizeof grid_);
  for (int cell = 0; cell < count; ++cell) {
    std::memcpy(&places_[2 * cell], stored + cell * kCellBytes, 2);
    grid_[y(cell) + 1][x(cell) + 1] = int16_t(cell);
  }
  dispatch([&] {
    project(stored, projection);
    measure_smoothness();
    panels_ = {descriptors_.data(), count};
  });
}

bool Cells::precedes(const Cells& other) const {
  if (count() != other.count()) return count() < other.count();
  return std::tie(places_, descriptors_) < std::tie(other.places_, other.descriptors_);
}

void Cells::project(const uint8_t* stored, const Projection& projection) {
  constexpr int kShift = 3;  // keeps a sum of squared dot products within 31 bits
  const int cells = count();
  float kept = 0;
  for (int start = 0; start < cells; start += kPanelRows) {
    const int rows = std::min(kPanelRows, cells - start);
    alignas(64) int8_t values[kPanelRows][kDescriptorSize] = {};
    alignas(64) int32_t projected[kPanelRows][kProjectedSize];
    for (int row = 0; row < rows; ++row) {
      const uint8_t* __restrict bytes = stored + (start + row) * kCellBytes + 2;
      for (int k = 0; k < kHalf; ++k) {
        values[row][k] = int8_t((bytes[k] & 15) - kStoredZero);
        values[row][kHalf + k] = int8_t((bytes[k] >> 4) - kStoredZero);
      }
    }
    projection.dots(values[0], projected[0]);
    for (int row = 0; row < rows; ++row) {
      int32_t before = 1, after = 0;
      for (int8_t value : values[row]) before += int16_t(value) * value;
      for (int32_t value : projected[row]) after += value * value >> kShift;
      const float square = float(after) * (1 << kShift) + kProjectedSize;
      const float scale = kLength / std::sqrt(square);
      int8_t* __restrict out = &descriptors_[(start + row) * kProjectedSize];
      for (int k = 0; k < kProjectedSize; ++k) {
        const int32_t level = rounded(float(projected[row][k]) * scale);
        out[k] = int8_t(std::max(std::min(level, int32_t(kLargestLevel)), int32_t(-kLargestLevel)));
      }
      kept += square / float(before);
    }
  }
  kept_energy_ = std::log(kept / float(cells));
}

// Diagonal neighbours, since a large print keeps only every other cell.
void Cells::measure_smoothness() {
  float total = 0, pairs = 1;
  for (int cell = 0; cell < count(); ++cell)
    if (const int other = cell_at(x(cell) + (y(cell) % 2 ? 1 : -1), y(cell) + 1); other >= 0)
      total += cosine(dot(cell, *this, other)), ++pairs;
  smoothness_ = total / pairs;
}

}  // namespace edgefq
