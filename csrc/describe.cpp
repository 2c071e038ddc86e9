#include <algorithm>
#include <array>
#include <cstdlib>

#include "cells.h"
#include "dispatch.h"

namespace edgefq {
namespace {

// Stored templates depend on these. Most of what neighbours share is flow, which impostors share too.
constexpr int kReach = 2;
constexpr float kSharedPart = 0.9f / ((2 * kReach + 1) * (2 * kReach + 1));
// Neighbouring cells are much alike, so a large print keeps every other one rather than one patch.
constexpr float kOddCellPreference = 0.3f;

using Vector = std::array<float, kDescriptorSize>;

int reflected(int index, int size) {
  return std::clamp(size - 1 - std::abs(size - 1 - std::abs(index)), 0, size - 1);
}

// Over the neighbours of `line[index * stride]`.
Vector sum_around(const Vector* line, int index, int size, int stride) {
  static_assert(kReach == 2);
  const auto at = [=](int offset) { return line[reflected(index + offset, size) * stride].data(); };
  const float *a = at(-2), *b = at(-1), *c = at(0), *d = at(1), *e = at(2);
  Vector sum;
  for (int k = 0; k < kDescriptorSize; ++k) sum[k] = a[k] + b[k] + c[k] + d[k] + e[k];
  return sum;
}

float squared_length(const Vector& vector) {
  std::array<float, 16> lanes = {};
  for (int start = 0; start < kDescriptorSize; start += 16)
#pragma GCC unroll 1
    for (int lane = 0; lane < 16; ++lane) lanes[lane] += vector[start + lane] * vector[start + lane];
  float total = 0;
  for (float lane : lanes) total += lane;
  return total;
}

}  // namespace

Description describe(const float* descriptors, const float* reliability, const bool* on_finger, int rows,
                     int columns, float least, int most) {
  const int count = rows * columns;
  std::vector<Vector> cells(count), across(count);
  std::vector<std::pair<float, int>> ranked;  // the preferred first
  Description found;
  dispatch([&] {
    for (int cell = 0; cell < count; ++cell)
      for (int k = 0; k < kDescriptorSize; ++k) cells[cell][k] = descriptors[k * count + cell];
    for (int y = 0; y < rows; ++y)
      for (int x = 0; x < columns; ++x)
        across[y * columns + x] = sum_around(&cells[y * columns], x, columns, 1);
    for (int cell = 0; cell < count; ++cell) {
      const float chance = reliability[cell];
      if (!on_finger[cell] || !(chance > least)) continue;
      const int y = cell / columns, x = cell % columns;
      const Vector shared = sum_around(&across[x], y, rows, columns);
      for (int k = 0; k < kDescriptorSize; ++k) cells[cell][k] -= kSharedPart * shared[k];
      found.evidence += chance;
      found.variety += chance * squared_length(cells[cell]);
      ranked.emplace_back(-chance * ((x + y) % 2 ? kOddCellPreference : 1), cell);
    }
  });
  if (found.evidence > 0) found.variety /= found.evidence;

  const int kept = std::min(int(ranked.size()), most);
  std::nth_element(ranked.begin(), ranked.begin() + kept, ranked.end());
  std::vector<bool> is_kept(count);
  for (int i = 0; i < kept; ++i) is_kept[ranked[i].second] = true;
  found.descriptors.reserve(kept * kDescriptorSize);
  for (int cell = 0; cell < count; ++cell) {
    if (!is_kept[cell]) continue;
    found.descriptors.insert(found.descriptors.end(), cells[cell].begin(), cells[cell].end());
    found.places.insert(found.places.end(), {uint8_t(cell % columns), uint8_t(cell / columns)});
  }
  return found;
}

}  // namespace edgefq
