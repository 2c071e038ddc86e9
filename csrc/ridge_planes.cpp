#include <algorithm>
#include <cmath>
#include <vector>

#include "dispatch.h"
#include "kernels.h"

namespace edgefq {
namespace {

constexpr int kRadius = 6;  // a window of two ridge periods
constexpr int kWindow = 2 * kRadius + 1;
constexpr float kNoiseVariance = 1.0f;  // keeps a flat patch's rounding noise from becoming ridges
constexpr float kLevelsPerDeviation = 48.0f;

// Sums over a square window that slides down an image, with zeros beyond its edges.
class WindowSums {
 public:
  explicit WindowSums(int width)
      : width_(width), rows_(size_t(kWindow) * width), columns_(width + 2 * kRadius), sums_(width) {}

  // Takes the next row, as a function of x, and gives the sums centred kRadius rows above it.
  template <class Row>
  const int32_t* push(const Row& row) {
    const int width = width_;
    int32_t* __restrict oldest = &rows_[size_t(next_) * width];
    int32_t* __restrict columns = columns_.data();
    int32_t* __restrict sums = sums_.data();
    next_ = (next_ + 1) % kWindow;
    for (int x = 0; x < width; ++x) {
      const int32_t value = row(x);
      columns[x + kRadius] += value - oldest[x];
      oldest[x] = value;
    }
    for (int x = 0; x < width; ++x) {
      int32_t sum = 0;
#pragma GCC unroll 13
      for (int k = 0; k < kWindow; ++k) sum += columns[x + k];
      sums[x] = sum;
    }
    return sums;
  }

 private:
  int width_, next_ = 0;
  std::vector<int32_t> rows_, columns_, sums_;
};

void normalise_row(const uint8_t* gray, const uint8_t* mask, const int32_t* count,
                   const int32_t* sum, const int32_t* squares, int width,
                   uint8_t* __restrict planes) {
  for (int x = 0; x < width; ++x) {
    const int32_t n = count[x], level = gray[x], inside = mask[x] != 0;
    // n^2 times the variance; exact, since 169^2 * 255^2 fits in 31 bits.
    const float spread = float(n * squares[x] - sum[x] * sum[x]);
    const float floor = kNoiseVariance * float(std::max(n * n, 1));
    const float z = float(inside * (n * level - sum[x])) / std::sqrt(spread + floor);
    planes[2 * x] = uint8_t(std::clamp(int32_t(128.5f + kLevelsPerDeviation * z), 0, 255));
    planes[2 * x + 1] = uint8_t(inside * level);
  }
}

}  // namespace

void ridge_planes(const uint8_t* gray, const uint8_t* mask, int height, int width,
                  uint8_t* planes) {
  dispatch([=] {
    WindowSums counts(width), sums(width), squares(width);
    const std::vector<uint8_t> blank(width);
    for (int y = 0; y < height + kRadius; ++y) {
      const uint8_t* g = y < height ? gray + size_t(y) * width : blank.data();
      const uint8_t* m = y < height ? mask + size_t(y) * width : blank.data();
      const int32_t* count = counts.push([=](int x) { return int32_t(m[x] != 0); });
      const int32_t* sum = sums.push([=](int x) { return (m[x] != 0) * g[x]; });
      const int32_t* square = squares.push([=](int x) { return (m[x] != 0) * g[x] * g[x]; });
      if (y < kRadius) continue;
      const size_t start = size_t(y - kRadius) * width;
      normalise_row(gray + start, mask + start, count, sum, square, width, planes + 2 * start);
    }
  });
}

}  // namespace edgefq
