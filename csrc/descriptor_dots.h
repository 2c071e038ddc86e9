// Dot products of descriptors: the one loop that needs each instruction set's own byte arithmetic.
#pragma once

#include <cstdint>
#include <vector>

namespace edgefq {

constexpr int kDescriptorSize = 64;
constexpr int kLargestLevel = 21;  // either side of zero; with more, 16-bit sums would overflow

// Descriptors laid out so that one load holds four values of each of sixteen neighbours.
class Panels {
 public:
  static constexpr int kWidth = 16;
  static constexpr int kRows = 8;  // of the other side, taken at once

  Panels() = default;
  Panels(const int8_t* descriptors, int count);

  int padded_count() const { return padded_count_; }

  // Writes kRows rows of padded_count() dot products. Padding gives zeros.
  void dots(const int8_t* rows, int32_t* products) const;

 private:
  int padded_count_ = 0;
  std::vector<int8_t> values_;
};

}  // namespace edgefq
