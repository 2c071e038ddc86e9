// Dot products of descriptors: the one loop that needs each instruction set's own byte arithmetic.
#pragma once

#include <cstdint>
#include <vector>

namespace edgefq {

constexpr int kDescriptorSize = 64;
constexpr int kProjectedSize = 32;  // the values that are compared
constexpr int kLargestLevel = 31;   // either side of zero; with more, 16-bit sums would overflow
constexpr int kPanelWidth = 16;
constexpr int kPanelRows = 8;  // of the other side, taken at once

// Vectors of `Depth` values, laid out so that one load holds four of each of sixteen neighbours.
template <int Depth>
class Panels {
 public:
  Panels() = default;
  Panels(const int8_t* vectors, int count);

  int padded_count() const { return padded_count_; }

  // Writes kPanelRows rows of padded_count() dot products. Padding gives zeros.
  void dots(const int8_t* rows, int32_t* products) const;

 private:
  int padded_count_ = 0;
  std::vector<int8_t> values_;
};

using Projection = Panels<kDescriptorSize>;  // for stored values, which are small enough

}  // namespace edgefq
