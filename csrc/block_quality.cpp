// Grades follow the rules of NIST's Mindtct. Its sixteen Fourier transforms per block are replaced
// by the gradient structure tensor, which answers the same question: is there one ridge direction?
#include <algorithm>
#include <cmath>
#include <vector>

#include "dispatch.h"
#include "kernels.h"

namespace edgefq {
namespace {

// Fitted to Mindtct's maps of the MINEX III training prints. Gradients are in grey levels a pixel.
constexpr float kLeastVariance = 60.0f;
constexpr float kLeastDirectedEnergy = 1.0f;
constexpr float kLeastCoherence = 0.12f;
constexpr float kClearCoherence = 0.45f;
constexpr int kLeastDirectedNeighbours = 3;  // of the nine around and including a block

constexpr int kReach = 2;  // blocks over which a fault lowers its neighbours' grades
constexpr float kWindowPixels = 9 * kBlock * kBlock;
constexpr float kSobelGain = 8;

enum Moment { kLevel, kSquare, kXX, kYY, kXY, kMoments };

struct Grid {
  int rows, columns;
  size_t size() const { return size_t(rows) * columns; }
};

void add_row_moments(const int16_t* above, const int16_t* here, const int16_t* below, int width,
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
std::vector<int32_t> block_moments(const uint8_t* gray, int height, int width, Grid grid) {
  const int padded = grid.columns * kBlock;
  std::vector<int16_t> lines(3 * size_t(padded + 2));
  const auto line = [&](int y) { return &lines[size_t((y + 1) % 3) * (padded + 2)]; };
  const auto load = [&](int y) {
    const uint8_t* source = gray + size_t(std::clamp(y, 0, height - 1)) * width;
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
    for (int y = row * kBlock; y < (row + 1) * kBlock; ++y) {
      load(y + 1);
      add_row_moments(line(y - 1), line(y), line(y + 1), padded, column_sums(kLevel),
                      column_sums(kSquare), column_sums(kXX), column_sums(kYY), column_sums(kXY));
    }
    for (int moment = 0; moment < kMoments; ++moment) {
      const int32_t* sums = column_sums(moment);
      int32_t* __restrict blocks = &moments[moment * grid.size() + size_t(row) * grid.columns];
      for (int column = 0; column < grid.columns; ++column) {
        int32_t sum = 0;
        for (int k = 0; k < kBlock; ++k) sum += sums[column * kBlock + k];
        blocks[column] = sum;
      }
    }
  }
  return moments;
}

// Each block's sum over the square of blocks within Radius. The grid's edges repeat.
template <int Radius>
std::vector<int32_t> neighbourhood_sums(const int32_t* values, Grid grid) {
  std::vector<int32_t> sums(grid.size()), line(grid.columns + 2 * Radius);
  for (int row = 0; row < grid.rows; ++row) {
    std::fill(line.begin(), line.end(), 0);
    for (int k = -Radius; k <= Radius; ++k) {
      const int32_t* source = values + size_t(std::clamp(row + k, 0, grid.rows - 1)) * grid.columns;
      for (int column = 0; column < grid.columns; ++column) line[column + Radius] += source[column];
    }
    std::fill_n(line.begin(), Radius, line[Radius]);
    std::fill_n(line.end() - Radius, Radius, line[Radius + grid.columns - 1]);
    int32_t* __restrict target = &sums[size_t(row) * grid.columns];
    for (int column = 0; column < grid.columns; ++column)
      for (int k = 0; k <= 2 * Radius; ++k) target[column] += line[column + k];
  }
  return sums;
}

void grade_blocks(const std::vector<int32_t>& moments, Grid grid, uint8_t* grades) {
  const size_t size = grid.size();
  const auto window = [&](Moment m) { return neighbourhood_sums<1>(&moments[m * size], grid); };
  const auto level = window(kLevel), square = window(kSquare);
  const auto xx = window(kXX), yy = window(kYY), xy = window(kXY);

  std::vector<int32_t> flat(size), directed(size), unclear(size), unusable(size);
#pragma GCC ivdep
  for (size_t i = 0; i < size; ++i) {
    const float mean = float(level[i]) / kWindowPixels;
    const float stretch = float(xx[i] - yy[i]), shear = 2 * float(xy[i]);
    const float energy = float(xx[i]) + float(yy[i]);
    const float directed_energy = std::sqrt(stretch * stretch + shear * shear);
    flat[i] = float(square[i]) / kWindowPixels - mean * mean < kLeastVariance;
    directed[i] = (1 - flat[i]) & (directed_energy > kLeastCoherence * energy) &
                  (directed_energy > kLeastDirectedEnergy * kWindowPixels * kSobelGain * kSobelGain);
    unclear[i] = (1 - directed[i]) | (directed_energy < kClearCoherence * energy);
  }
  // A block with no direction of its own, such as a core, may take one from its neighbours.
  const auto directed_nearby = neighbourhood_sums<1>(directed.data(), grid);
  for (size_t i = 0; i < size; ++i)
    unusable[i] = flat[i] | (directed_nearby[i] < kLeastDirectedNeighbours);

  const auto unusable_nearby = neighbourhood_sums<kReach>(unusable.data(), grid);
  const auto unclear_nearby = neighbourhood_sums<kReach>(unclear.data(), grid);
  for (int row = 0; row < grid.rows; ++row) {
    const size_t start = size_t(row) * grid.columns;
#pragma GCC ivdep
    for (int column = 0; column < grid.columns; ++column) {
      const size_t i = start + column;
      const bool at_edge = (row < kReach) | (row >= grid.rows - kReach) | (column < kReach) |
                           (column >= grid.columns - kReach);
      const int penalty = std::max(2 * (unusable_nearby[i] > 0), int(unclear_nearby[i] > 0));
      const int grade = 4 - unclear[i] - penalty;
      grades[i] = uint8_t((1 - unusable[i]) * (at_edge ? 1 : grade));
    }
  }
}

}  // namespace

void block_quality(const uint8_t* gray, int height, int width, uint8_t* grades) {
  const Grid grid{blocks_in(height), blocks_in(width)};
  dispatch([=] { grade_blocks(block_moments(gray, height, width, grid), grid, grades); });
}

}  // namespace edgefq
