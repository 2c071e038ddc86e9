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
    alignas(64) int32_t dots[kPanelRows * kMostCells];
    alignas(64) int8_t block[kPanelRows][kProjectedSize] = {};
    for (int start = 0; start < anchors; start += kPanelRows) {
      const int rows = std::min(kPanelRows, anchors - start);
      for (int row = 0; row < rows; ++row)
        std::memcpy(block[row], first.descriptor(cell_of(start + row)), kProjectedSize);
      second.panels().dots(block[0], dots);
      for (int row = 0; row < rows; ++row)
        row_bests[start + row] = best_in_row(dots + row * padded, padded, start + row, column_bests);
    }
    for (int row = 0; row < anchors; ++row) {
      const int column = row_bests[row] & kIndexMask, dot = row_bests[row] >> kIndexBits;
      if (dot > 0 && (column_bests[column] & kIndexMask) == row)
        pairs.push_back({cell_of(row), column, Cells::cosine(dot)});
    }
  });
  return pairs;
}

std::vector<CellPair> overlapping_pairs(const Cells& first, const Cells& second, const Motion& motion) {
  std::vector<CellPair> pairs(first.count());
  int found = 0;
  dispatch([&] {
    // The top left of the four places around each moved cell, and a bit for each within reach.
    alignas(64) int32_t lefts[kMostCells], tops[kMostCells], reached[kMostCells];
    const Motion moving = motion;
    const int count = first.count();
    for (int cell = 0; cell < count; ++cell) {
      const float from_x = float(first.x(cell)), from_y = float(first.y(cell));
      const float x = moving.moved_x(from_x, from_y), y = moving.moved_y(from_x, from_y);
      const int left = int(x + 1) - 1, top = int(y + 1) - 1;
      const bool on_grid = (x > -1) & (y > -1) & (x < kGridSide - 0.5f) & (y < kGridSide - 0.5f);
      int corners = 0;
      for (int corner = 0; corner < 4; ++corner) {
        const float dx = float(left + corner % 2) - x, dy = float(top + corner / 2) - y;
        corners |= (dx * dx + dy * dy < kReach * kReach) << corner;
      }
      lefts[cell] = left * on_grid, tops[cell] = top * on_grid, reached[cell] = corners * on_grid;
    }
    // Listed first and compared afterwards, since whether a cell is there cannot be predicted.
    struct { int16_t first, second; } near[4 * kMostCells + 1];
    int listed = 0;
    for (int cell = 0; cell < count; ++cell)
      for (int corner = 0; corner < 4; ++corner) {
        const int other = second.cell_at(lefts[cell] + corner % 2, tops[cell] + corner / 2);
        near[listed] = {int16_t(cell), int16_t(other)};
        listed += (other >= 0) & reached[cell] >> corner;
      }
    // The most alike partner by one maximum, as above. The offset makes every key positive.
    constexpr int32_t kOffset = 1 << 15;
    int32_t bests[kMostCells] = {};
    for (int i = 0; i < listed; ++i) {
      const auto [cell, other] = near[i];
      bests[cell] = std::max(bests[cell], (first.dot(cell, second, other) + kOffset) << kIndexBits | other);
    }
    for (int cell = 0; cell < count; ++cell) {
      pairs[found] = {cell, bests[cell] & kIndexMask, Cells::cosine((bests[cell] >> kIndexBits) - kOffset)};
      found += bests[cell] != 0;
    }
  });
  pairs.resize(found);
  return pairs;
}

}  // namespace edgefq
