// What WSQ's encoder and decoder agree on.
#pragma once

#include <stdexcept>

#include "wavelet.h"
#include "wsq.h"

namespace edgefq::wsq {

enum Marker { kStart = 0xffa0, kEnd, kFrame, kBlock, kFilters, kBins, kHuffman, kRestartInterval, kComment };

constexpr int kListedBands = 64;

// Coefficients within half of `zero` become 0, and the rest fall into bins of `width`. Without one, a band is left out.
struct Bins {
  float width = 0, zero = 0;
};

inline size_t pixels_in(Box box) { return size_t(box.right - box.left) * (box.bottom - box.top); }

inline void check_size(Size size) {
  if (std::min(size.height, size.width) < kLeastWaveletSide || std::max(size.height, size.width) > kMostWsqSide ||
      size.height * size.width > kMostWsqPixels)
    throw std::invalid_argument("a WSQ image has sides of 32 to 32,000 pixels, and at most 64 megapixels");
}

}  // namespace edgefq::wsq
