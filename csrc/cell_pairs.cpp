#include <algorithm>
#include <cstring>

#include "comparison.h"
#include "dispatch.h"

namespace edgefq {
namespace {

// A dot product in the high bits and a cell's number in the low ones: one maximum finds both.
constexpr int kIndexBits = 9;
constexpr int32_t kIndexMask = (1 << kIndexBits) - 1;
static_assert(kMostCells <= 1 << kIndexBits);

constexpr float kReach = 1.1f;  // in cells, so that a print with every other cell has one anywhere

int32_t best_in_row(const int32_t* dots, int count, int32_t row, int32_t* __restrict column_bests) {
  int32_t best = 0;
  for (int32_t column = 0; column < count; ++column) {
    const int32_t key = dots[column] * (kIndexMask + 1);
    best = std::max(best, key | column);
    column_bests[column] = std::max(column_bests[column], key | row);
  }
  return best;
}

}  // namespace

std::vector<CellPair> mutual_best_pairs(const Cells& first, const Cells& second) {
  const int anchors = std::min(first.count(), kAnchors), padded = second.panels().padded_count();
  const auto cell_of = [&](int anchor) { return anchor * first.count() / anchors; };
  std::vector<CellPair> pairs;
  pairs.reserve(anchors);
  dispatch([&] {
    alignas(64) int32_t row_bests[kAnchors], column_bests[kMostCells] = {};
    alignas(64) int32_t dots[Panels::kRows * kMostCells];
    alignas(64) int8_t block[Panels::kRows][kDescriptorSize] = {};
    for (int start = 0; start < anchors; start += Panels::kRows) {
      const int rows = std::min(Panels::kRows, anchors - start);
      for (int row = 0; row < rows; ++row)
        std::memcpy(block[row], first.descriptor(cell_of(start + row)), kDescriptorSize);
      second.panels().dots(block[0], dots);
      for (int row = 0; row < rows; ++row)
        row_bests[start + row] = best_in_row(dots + row * padded, padded, start + row, column_bests);
    }
    for (int row = 0; row < anchors; ++row) {
      const int column = row_bests[row] & kIndexMask, dot = row_bests[row] >> kIndexBits;
      if (dot > 0 && (column_bests[column] & kIndexMask) == row)
        pairs.push_back({cell_of(row), column, float(dot) / (Cells::kLength * Cells::kLength)});
    }
  });
  return pairs;
}

std::vector<CellPair> overlapping_pairs(const Cells& first, const Cells& second, const Motion& motion) {
  std::vector<CellPair> pairs;
  pairs.reserve(first.count());
  dispatch([&] {
    // Listed first and compared afterwards, since whether a cell is there cannot be predicted.
    struct { int16_t first, second; } near[4 * kMostCells + 1];
    int count = 0;
    for (int cell = 0; cell < first.count(); ++cell) {
      const float from_x = float(first.x(cell)), from_y = float(first.y(cell));
      const float x = motion.moved_x(from_x, from_y), y = motion.moved_y(from_x, from_y);
      if (!(x > -1 && y > -1 && x < kGridSide - 0.5f && y < kGridSide - 0.5f)) continue;
      const int left = int(x + 1) - 1, top = int(y + 1) - 1;
      for (int corner = 0; corner < 4; ++corner) {
        const int at_x = left + corner % 2, at_y = top + corner / 2, other = second.cell_at(at_x, at_y);
        const float dx = float(at_x) - x, dy = float(at_y) - y;
        near[count] = {int16_t(cell), int16_t(other)};
        count += (other >= 0) & (dx * dx + dy * dy < kReach * kReach);
      }
    }
    // The most alike partner by one maximum, as above. The offset makes every key positive.
    constexpr float kSteps = 1 << 16, kOffset = 2;
    int32_t bests[kMostCells] = {};
    for (int i = 0; i < count; ++i) {
      const float cosine = first.cosine(near[i].first, second, near[i].second);
      const int32_t key = int32_t((cosine + kOffset) * kSteps) * (kIndexMask + 1) | near[i].second;
      bests[near[i].first] = std::max(bests[near[i].first], key);
    }
    for (int cell = 0; cell < first.count(); ++cell)
      if (const int32_t best = bests[cell])
        pairs.push_back({cell, best & kIndexMask, float(best >> kIndexBits) / kSteps - kOffset});
  });
  return pairs;
}

}  // namespace edgefq
