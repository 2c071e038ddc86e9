// The wavelet transform of WSQ, and where its subbands lie.
#pragma once

#include <vector>

#include "image.h"

namespace edgefq {

constexpr int kLeastWaveletSide = 32;  // five halvings leave a pixel
constexpr int kMostTaps = 32;

// A pair of analysis filters, both of odd or both of even length, each from its middle outwards.
struct Wavelet {
  int low_taps = 0, high_taps = 0;
  std::vector<float> low, high;
};

// The 60 that are coded, in their order.
std::vector<Box> subbands(Size size);

// Only for filters of odd length.
Image<float> decompose(const Bytes& gray, float shift, float scale, const Wavelet& wavelet);

// Uses up the coefficients.
Bytes reconstruct(Image<float> coefficients, float shift, float scale, const Wavelet& wavelet);

}  // namespace edgefq
