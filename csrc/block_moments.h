// Sums of grey levels and of their gradients' products, over square blocks of an image.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace edgefq {

constexpr float kSobelGain = 8;

enum Moment { kLevel, kSquare, kXX, kYY, kXY, kMoments };

struct Grid {
  int rows, columns;
  size_t size() const { return size_t(rows) * columns; }
};

inline void add_row_moments(const int16_t* above, const int16_t* here, const int16_t* below, int width,
                            int32_t* __restrict level, int32_t* __restrict square, int32_t* __restrict xx,
                            int32_t* __restrict yy, int32_t* __restrict xy) {
  for (int x = 0; x < width; ++x) {
    const int16_t gx = above[x + 2] - above[x] + 2 * (here[x + 2] - here[x]) + below[x + 2] - below[x];
    const int16_t gy = below[x] - above[x] + 2 * (below[x + 1] - above[x + 1]) + below[x + 2] - above[x + 2];
    level[x] += here[x + 1];
    square[x] += here[x + 1] * here[x + 1];
    xx[x] += gx * gx;
    yy[x] += gy * gy;
    xy[x] += gx * gy;
  }
}

// Each moment's sum over each block, a plane per moment. The image's edges repeat.
template <int Block>
std::vector<int32_t> block_moments(const uint8_t* gray, int height, int width, ptrdiff_t stride, Grid grid) {
  const int padded = grid.columns * Block;
  std::vector<int16_t> lines(3 * size_t(padded + 2));
  const auto line = [&](int y) { return &lines[size_t((y + 1) % 3) * (padded + 2)]; };
  const auto load = [&](int y) {
    const uint8_t* source = gray + std::clamp(y, 0, height - 1) * stride;
    int16_t* __restrict target = line(y);
    target[0] = source[0];
    for (int x = 0; x < width; ++x) target[x + 1] = source[x];
    std::fill(target + width + 1, target + padded + 2, source[width - 1]);
  };

  std::vector<int32_t> moments(kMoments * grid.size()), columns(size_t(kMoments) * padded);
  const auto column_sums = [&](int moment) { return &columns[size_t(moment) * padded]; };
  load(-1);
  load(0);
  for (int row = 0; row < grid.rows; ++row) {
    std::fill(columns.begin(), columns.end(), 0);
    for (int y = row * Block; y < (row + 1) * Block; ++y) {
      load(y + 1);
      add_row_moments(line(y - 1), line(y), line(y + 1), padded, column_sums(kLevel),
                      column_sums(kSquare), column_sums(kXX), column_sums(kYY), column_sums(kXY));
    }
    for (int moment = 0; moment < kMoments; ++moment) {
      const int32_t* sums = column_sums(moment);
      int32_t* __restrict blocks = &moments[moment * grid.size() + size_t(row) * grid.columns];
      for (int column = 0; column < grid.columns; ++column) {
        int32_t sum = 0;
        for (int k = 0; k < Block; ++k) sum += sums[column * Block + k];
        blocks[column] = sum;
      }
    }
  }
  return moments;
}

// Each block's sum over the square of blocks within Radius. The grid's edges repeat.
template <int Radius, class T>
std::vector<T> neighbourhood_sums(const T* values, Grid grid) {
  std::vector<T> sums(grid.size()), line(grid.columns + 2 * Radius);
  for (int row = 0; row < grid.rows; ++row) {
    std::fill(line.begin(), line.end(), 0);
    for (int k = -Radius; k <= Radius; ++k) {
      const T* source = values + size_t(std::clamp(row + k, 0, grid.rows - 1)) * grid.columns;
      for (int column = 0; column < grid.columns; ++column) line[column + Radius] += source[column];
    }
    std::fill_n(line.begin(), Radius, line[Radius]);
    std::fill_n(line.end() - Radius, Radius, line[Radius + grid.columns - 1]);
    T* __restrict target = &sums[size_t(row) * grid.columns];
    for (int column = 0; column < grid.columns; ++column)
      for (int k = 0; k <= 2 * Radius; ++k) target[column] += line[column + k];
  }
  return sums;
}

}  // namespace edgefq
