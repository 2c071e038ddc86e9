// Resizing and smoothing grey images.
#pragma once

#include "image.h"
#include "loops.h"

namespace edgefq {

// Whether a region can be halved without its step passing `coarsest_step`.
inline bool can_halve(const Region& region, double coarsest_step) {
  return 2 * region.step <= coarsest_step && std::min(region.pixels.height, region.pixels.width) >= 2;
}

// Each of `width` pixels is the mean of two from either row.
inline void halve_rows(const uint8_t* upper, const uint8_t* lower, int width, uint8_t* halved) {
  for_each_x(width, [=](ptrdiff_t x) {
    const uint16_t a = load<uint16_t>(upper + 2 * x), b = load<uint16_t>(lower + 2 * x);
    halved[x] = uint8_t(uint16_t((a & 255) + (a >> 8) + (b & 255) + (b >> 8) + 2) >> 2);
  });
}

// Halved as often as `coarsest_step` allows, which is far faster than other ratios.
Region reduced(Region gray, double coarsest_step);

// Twice the size, by cubic interpolation, which keeps the finest ridges that a bilinear view would flatten.
Region enlarged(const Region& gray);

// A Gaussian blur over 5 x 5 pixels, mirrored at the edges.
Bytes blurred(const Bytes& gray, double sigma);

}  // namespace edgefq
