#include <algorithm>
#include <cmath>
#include <cstring>

#include "descriptor_dots.h"
#include "dispatch.h"
#include "kernels.h"

namespace edgefq {
namespace {

// A cosine in the high bits and a cell's number in the low ones: one maximum finds both.
constexpr int kIndexBits = 9;
constexpr int32_t kIndexMask = (1 << kIndexBits) - 1;
constexpr float kCosineSteps = 1 << 20;
static_assert(kMostCells <= 1 << kIndexBits);

void inverse_lengths(const Cells& cells, float* inverses) {
  for (int cell = 0; cell < cells.count; ++cell) {
    const int8_t* values = cells.descriptors + cell * kDescriptorSize;
    int32_t square = 0;
    for (int k = 0; k < kDescriptorSize; ++k) square += values[k] * values[k];
    inverses[cell] = float(std::max(square, 1));
  }
  for (int cell = 0; cell < cells.count; ++cell) inverses[cell] = 1 / std::sqrt(inverses[cell]);
}

int32_t best_in_row(const int32_t* dots, const float* inverses, int count, float scale, int32_t row,
                    int32_t* __restrict column_bests) {
  int32_t best = 0;
  for (int32_t column = 0; column < count; ++column) {
    const int32_t key = int32_t(float(dots[column]) * inverses[column] * scale) * (kIndexMask + 1);
    best = std::max(best, key | column);
    column_bests[column] = std::max(column_bests[column], key | row);
  }
  return best;
}

}  // namespace

std::vector<CellPair> mutual_best_pairs(const Cells& first, const Cells& second) {
  std::vector<CellPair> pairs;
  pairs.reserve(first.count);
  dispatch([&] {
    const Panels panels(second.descriptors, second.count);
    const int padded = panels.padded_count();
    alignas(64) float first_inverses[kMostCells], second_inverses[kMostCells] = {};
    alignas(64) int32_t row_bests[kMostCells], column_bests[kMostCells] = {};
    alignas(64) int32_t dots[Panels::kRows * kMostCells];
    inverse_lengths(first, first_inverses);
    inverse_lengths(second, second_inverses);

    for (int start = 0; start < first.count; start += Panels::kRows) {
      const int rows = std::min(Panels::kRows, first.count - start);
      int8_t block[Panels::kRows * kDescriptorSize] = {};
      std::memcpy(block, first.descriptors + start * kDescriptorSize, rows * kDescriptorSize);
      panels.dots(block, dots);
      for (int row = start; row < start + rows; ++row)
        row_bests[row] = best_in_row(dots + (row - start) * padded, second_inverses, padded,
                                     first_inverses[row] * kCosineSteps, row, column_bests);
    }
    for (int row = 0; row < first.count; ++row) {
      const int column = row_bests[row] & kIndexMask;
      const float cosine = float(row_bests[row] >> kIndexBits) / kCosineSteps;
      if (cosine > 0 && (column_bests[column] & kIndexMask) == row) pairs.push_back({row, column, cosine});
    }
  });
  return pairs;
}

}  // namespace edgefq
