// The inner loop of every integer convolution: a few rows of values times a panel of weights.
#pragma once

#include <cstddef>
#include <cstdint>

namespace edgefq {

constexpr int kPanelWidth = 16;  // output channels
constexpr int kPanelRows = 5;    // their ten sums leave AVX2 registers for the products

// Each row is `runs` runs of `length` values, `step` apart. The length is even.
struct RowLayout {
  int runs, length;
  ptrdiff_t step;
};

// Where a panel keeps the weight of one output channel for the row's k-th value: in pairs of k.
constexpr size_t panel_index(int k, int channel) { return (size_t(k / 2) * kPanelWidth + channel) * 2 + k % 2; }

// Writes kPanelWidth sums for each row, modulo 2^32. `count` is a multiple of kPanelRows.
void panel_products(const int16_t* const* rows, int count, RowLayout layout, const int16_t* panel, uint32_t* sums);

}  // namespace edgefq
