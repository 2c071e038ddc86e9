#include <algorithm>
#include <cmath>
#include <vector>

#include "dispatch.h"
#include "kernels.h"
#include "loops.h"

namespace edgefq {
namespace {

constexpr int kRadius = 6;  // a window of two ridge periods
constexpr int kWindow = 2 * kRadius + 1;
constexpr float kNoiseVariance = 1.0f;  // keeps a flat patch's rounding noise from becoming ridges
constexpr float kLevelsPerDeviation = 48.0f;
constexpr int kBand = 8;        // rows that go through each pass together, as one long row
constexpr int kCountShift = 16;  // a window's sum of levels fits below it, so one word holds that and its count

// Sums over a window's rows, for each column of a band. Zeros lie between its rows and after the last.
struct ColumnSums {
  int pitch;
  std::vector<int32_t> counts_and_levels, squares;

  explicit ColumnSums(int width)
      : pitch((width + kRadius + 15) / 16 * 16), counts_and_levels(kBand * pitch + 2 * kWindow), squares(counts_and_levels) {}

  // Row `to` becomes row `from`, with one of the image's rows added and another taken off.
  void slide(int from, int to, int width, const uint8_t* gray, const uint8_t* mask, const uint8_t* old_gray,
             const uint8_t* old_mask) {
    int32_t *sums = &counts_and_levels[kRadius], *squared = &squares[kRadius];
    const ptrdiff_t source = from * pitch, target = to * pitch;
    for_each_x(width, [=](ptrdiff_t x) {
      const uint8_t inside = mask[x] != 0, was_inside = old_mask[x] != 0;
      const int32_t level = uint8_t(gray[x] & -inside), old_level = uint8_t(old_gray[x] & -was_inside);
      sums[target + x] = sums[source + x] + int8_t(inside - was_inside) * (1 << kCountShift) + level - old_level;
      squared[target + x] = squared[source + x] + (level - old_level) * (level + old_level);
    });
  }
};

// Thirteen neighbours are three sums of four, and one more.
void sum_across(const std::vector<int32_t>& columns, int32_t* fours, int32_t* sums) {
  static_assert(kWindow == 13);
  const int32_t* values = columns.data();
  const int count = int(columns.size()) - 2 * kWindow;
  for_each_x(count + 8, [=](ptrdiff_t x) { fours[x] = values[x] + values[x + 1] + values[x + 2] + values[x + 3]; });
  for_each_x(count, [=](ptrdiff_t x) { sums[x] = fours[x] + fours[x + 4] + fours[x + 8] + values[x + 12]; });
}

void normalise_row(const uint8_t* gray, const uint8_t* mask, const int32_t* counts_and_levels, const int32_t* squares,
                   int width, uint8_t* planes) {
  for_each_x(width, [=](ptrdiff_t x) {
    const int32_t n = counts_and_levels[x] >> kCountShift, sum = counts_and_levels[x] & ((1 << kCountShift) - 1);
    const int32_t level = gray[x];
    // n^2 times the variance; exact, since 169^2 * 255^2 fits in 31 bits.
    const float spread = float(n * squares[x] - sum * sum) + kNoiseVariance * float(std::max(n * n, 1));
    const float z = float(n * level - sum) / std::sqrt(spread);
    const uint16_t pair = uint16_t(std::clamp(int32_t(128.5f + kLevelsPerDeviation * z), 0, 255) | level << 8);
    store<uint16_t>(planes + 2 * x, mask[x] ? pair : 128);
  });
}

}  // namespace

void ridge_planes(const uint8_t* gray, const uint8_t* mask, int height, int width, uint8_t* planes) {
  dispatch([=] {
    ColumnSums columns(width);
    const size_t size = columns.squares.size();
    std::vector<int32_t> scratch(3 * size);
    int32_t *fours = scratch.data(), *counts_and_levels = fours + size, *squares = counts_and_levels + size;
    const std::vector<uint8_t> blank(width);
    const auto row = [&](const uint8_t* image, int y) { return 0 <= y && y < height ? image + size_t(y) * width : blank.data(); };
    for (int y = -kRadius; y < height; ++y) {
      const int place = (y + kBand) % kBand, entering = y + kRadius, leaving = y - kRadius - 1;
      columns.slide((place + kBand - 1) % kBand, place, width, row(gray, entering), row(mask, entering),
                    row(gray, leaving), row(mask, leaving));
      if (y < 0 || (place < kBand - 1 && y < height - 1)) continue;
      sum_across(columns.counts_and_levels, fours, counts_and_levels);
      sum_across(columns.squares, fours, squares);
      for (int k = 0; k <= place; ++k) {
        const size_t start = size_t(y - place + k) * width;
        normalise_row(gray + start, mask + start, counts_and_levels + k * columns.pitch, squares + k * columns.pitch, width,
                      planes + 2 * start);
      }
    }
  });
}

}  // namespace edgefq
