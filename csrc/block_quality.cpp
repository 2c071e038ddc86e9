// Grades follow the rules of NIST's Mindtct. Its sixteen Fourier transforms per block are replaced
// by the gradient structure tensor, which answers the same question: is there one ridge direction?
#include <algorithm>
#include <cmath>
#include <vector>

#include "block_moments.h"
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
  dispatch([=] { grade_blocks(block_moments<kBlock>(gray, height, width, width, grid), grid, grades); });
}

}  // namespace edgefq
