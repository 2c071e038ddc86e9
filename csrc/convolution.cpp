#include "convolution.h"

#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "dispatch.h"
#include "panel_products.h"
#include "winograd.h"

namespace edgefq {
namespace {

using winograd::kPlaces;
using winograd::kSide;
using Levels = int16_t __attribute__((vector_size(32), aligned(2), may_alias));
using Sums = uint32_t __attribute__((vector_size(32), aligned(4), may_alias));
using LevelLanes = int16_t __attribute__((vector_size(32)));
using SumLanes = uint32_t __attribute__((vector_size(32)));

constexpr int kTile = Activations::kTile, kLevelLanes = 16, kSumLanes = 8;
constexpr int kBlockRows = 4 * kPanelRows;  // pixels or tiles at once; their values stay in the cache
constexpr int kLargestSide = 16, kMostChannels = 4096;

// One tile's channels, to `step` apart for each place.
void transform_tile(const int16_t* corner, ptrdiff_t stride, int channels, int16_t* places, ptrdiff_t step) {
  for (int first = 0; first < channels; first += kLevelLanes) {
    LevelLanes rows[kSide][kSide], line[kSide], result[kSide];
    for (int y = 0; y < kSide; ++y) {
      for (int x = 0; x < kSide; ++x) line[x] = *reinterpret_cast<const Levels*>(corner + y * stride + x * channels + first);
      winograd::transform_input(line, rows[y]);
    }
    for (int x = 0; x < kSide; ++x) {
      for (int y = 0; y < kSide; ++y) line[y] = rows[y][x];
      winograd::transform_input(line, result);
      for (int y = 0; y < kSide; ++y) *reinterpret_cast<Levels*>(places + (y * kSide + x) * step + first) = result[y];
    }
  }
}

// One panel's sums for a tile, from `step` apart for each place.
void restore_tile(const uint32_t* places, ptrdiff_t step, uint32_t (&sums)[kTile][kTile][kPanelWidth]) {
  for (int first = 0; first < kPanelWidth; first += kSumLanes) {
    SumLanes rows[kSide][kTile], line[kSide], result[kTile];
    for (int y = 0; y < kSide; ++y) {
      for (int x = 0; x < kSide; ++x) line[x] = *reinterpret_cast<const Sums*>(places + (y * kSide + x) * step + first);
      winograd::transform_output(line, rows[y]);
    }
    for (int x = 0; x < kTile; ++x) {
      for (int y = 0; y < kSide; ++y) line[y] = rows[y][x];
      winograd::transform_output(line, result);
      for (int y = 0; y < kTile; ++y) *reinterpret_cast<Sums*>(sums[y][x] + first) = result[y];
    }
  }
  for (auto& row : sums)
    for (auto& pixel : row)
      for (uint32_t& sum : pixel) sum = winograd::unscaled(sum);
}

int whole_rows(int count) { return (count + kPanelRows - 1) / kPanelRows * kPanelRows; }

bool within(int value, int low, int high) { return low <= value && value <= high; }

}  // namespace

Convolution::Convolution(ConvolutionWeights given) : given_(std::move(given)) {
  const auto& [inputs, side, stride, padding, weights, biases, multipliers, zero] = given_;
  if (!(within(inputs, 1, kMostChannels) && within(outputs(), 1, kMostChannels) && within(side, 1, kLargestSide) &&
        within(stride, 1, kLargestSide) && within(padding, 0, Activations::kMargin) && within(zero, 0, 255) &&
        outputs() % kPanelWidth == 0 && inputs % 2 == 0 && multipliers.size() == biases.size() &&
        weights.size() == biases.size() * inputs * side * side))
    throw std::invalid_argument("a convolution has a shape that the kernels cannot take");
  is_winograd_ = suits_winograd();
  is_winograd_ ? pack_transformed() : pack_directly();
  given_.weights = std::vector<int8_t>();
}

Extent Convolution::output_extent(Extent input) const {
  const int spare = 2 * given_.padding - given_.side;
  if (input.channels != given_.inputs || std::min(input.height, input.width) + spare < 0)
    throw std::invalid_argument("a convolution does not fit its input");
  return {(input.height + spare) / given_.stride + 1, (input.width + spare) / given_.stride + 1, outputs()};
}

int Convolution::weight(int output, int input, int y, int x) const {
  return given_.weights[((size_t(output) * given_.inputs + input) * given_.side + y) * given_.side + x];
}

bool Convolution::suits_winograd() const {
  if (given_.side != 3 || given_.stride != 1 || given_.padding != 1 || given_.inputs % kLevelLanes) return false;
  for (size_t start = 0, count = 9 * given_.inputs; start < given_.weights.size(); start += count) {
    int total = 0;
    for (size_t k = 0; k < count; ++k) total += std::abs(given_.weights[start + k]);
    if (total > winograd::kLargestSum / 255) return false;
  }
  return true;
}

void Convolution::pack_directly() {
  const int side = given_.side, inputs = given_.inputs, depth = side * side * inputs;
  panels_.resize(size_t(outputs()) * depth);
  for (int output = 0; output < outputs(); ++output) {
    int16_t* panel = &panels_[size_t(output / kPanelWidth) * kPanelWidth * depth];
    for (int k = 0; k < depth; ++k)
      panel[panel_index(k, output % kPanelWidth)] = int16_t(weight(output, k % inputs, k / inputs / side, k / inputs % side));
  }
}

void Convolution::pack_transformed() {
  const size_t panel_size = size_t(kPanelWidth) * given_.inputs;
  panels_.resize(size_t(outputs()) * given_.inputs * kPlaces);
  for (int first = 0; first < outputs(); first += kPanelWidth)
    for (int input = 0; input < given_.inputs; input += 2) {
      int16_t pairs[kPlaces][2 * kPanelWidth];
      for (int k = 0; k < 2 * kPanelWidth; ++k) {
        const auto at = [&](int y, int x) { return weight(first + k / 2, input + k % 2, y, x); };
        int rows[3][kSide], column[kSide];
        for (int y = 0; y < 3; ++y) winograd::transform_weights({at(y, 0), at(y, 1), at(y, 2)}, rows[y]);
        for (int x = 0; x < kSide; ++x) {
          winograd::transform_weights({rows[0][x], rows[1][x], rows[2][x]}, column);
          for (int y = 0; y < kSide; ++y) pairs[y * kSide + x][k] = int16_t(column[y]);
        }
      }
      for (int place = 0; place < kPlaces; ++place)
        std::memcpy(&panels_[(first / kPanelWidth * kPlaces + place) * panel_size + panel_index(input, 0)], pairs[place], sizeof pairs[0]);
    }
}

void Convolution::write_levels(const uint32_t* sums, int first_channel, int16_t* levels) const {
  const int32_t* biases = &given_.biases[first_channel];
  const float* multipliers = &given_.multipliers[first_channel];
  const float lowest = float(-given_.zero), highest = float(255 - given_.zero);
#pragma GCC ivdep
#pragma GCC unroll 1
  for (int k = 0; k < kPanelWidth; ++k)
    levels[k] = nearest_level(float(int32_t(sums[k] + uint32_t(biases[k]))) * multipliers[k], lowest, highest);
}

void Convolution::run_directly(const Activations& input, Activations& output) const {
  const int width = output.extent.width, pixels = output.extent.height * width;
  const int stride = given_.stride, padding = given_.padding;
  const RowLayout layout{given_.side, given_.side * given_.inputs, input.stride};
  for (int start = 0, y = 0, x = 0; start < pixels; start += kBlockRows) {
    const int count = std::min(kBlockRows, pixels - start);
    const int16_t* windows[kBlockRows];
    int16_t* levels[kBlockRows];
    for (int row = 0; row < count; ++row) {
      windows[row] = input.at(y * stride - padding, x * stride - padding), levels[row] = output.at(y, x);
      if (++x == width) x = 0, ++y;
    }
    std::fill(windows + count, windows + kBlockRows, windows[0]);
    for (int first = 0; first < outputs(); first += kPanelWidth) {
      alignas(64) uint32_t sums[kBlockRows * kPanelWidth];
      panel_products(windows, whole_rows(count), layout, &panels_[size_t(first) * layout.runs * layout.length], sums);
      for (int row = 0; row < count; ++row) write_levels(sums + row * kPanelWidth, first, levels[row] + first);
    }
  }
}

void Convolution::run_by_tiles(const Activations& input, Activations& output, Scratch& scratch) const {
  const auto [height, width, channels] = input.extent;
  const int across = Activations::tiles(width), tiles = across * Activations::tiles(height);
  // An odd number of cache lines from place to place spreads the places over the cache's sets.
  const ptrdiff_t tile_step = (kBlockRows * channels / 32 | 1) * 32, sum_step = (kBlockRows | 1) * kPanelWidth;
  scratch.tiles.resize(std::max<size_t>(scratch.tiles.size(), kPlaces * tile_step));
  scratch.sums.resize(kPlaces * sum_step);
  const int16_t* rows[kPlaces][kBlockRows];
  for (int place = 0; place < kPlaces; ++place)
    for (int tile = 0; tile < kBlockRows; ++tile) rows[place][tile] = &scratch.tiles[place * tile_step + tile * channels];

  for (int start = 0; start < tiles; start += kBlockRows) {
    const int count = std::min(kBlockRows, tiles - start);
    int tops[kBlockRows], lefts[kBlockRows];
    for (int tile = 0; tile < count; ++tile) {
      tops[tile] = (start + tile) / across * kTile, lefts[tile] = (start + tile) % across * kTile;
      transform_tile(input.at(tops[tile] - 1, lefts[tile] - 1), input.stride, channels, &scratch.tiles[tile * channels], tile_step);
    }
    const int16_t* panel = panels_.data();
    for (int first = 0; first < outputs(); first += kPanelWidth) {
      for (int place = 0; place < kPlaces; ++place, panel += channels * kPanelWidth)
        panel_products(rows[place], whole_rows(count), {1, channels, 0}, panel, &scratch.sums[place * sum_step]);
      for (int tile = 0; tile < count; ++tile) {
        alignas(64) uint32_t sums[kTile][kTile][kPanelWidth];
        restore_tile(&scratch.sums[tile * kPanelWidth], sum_step, sums);
        for (int y = 0; y < std::min(kTile, height - tops[tile]); ++y)
          for (int x = 0; x < std::min(kTile, width - lefts[tile]); ++x)
            write_levels(sums[y][x], first, output.at(tops[tile] + y, lefts[tile] + x) + first);
      }
    }
  }
}

void Convolution::run(const Activations& input, Activations& output, Scratch& scratch) const {
  dispatch([&] { is_winograd_ ? run_by_tiles(input, output, scratch) : run_directly(input, output); });
}

}  // namespace edgefq
