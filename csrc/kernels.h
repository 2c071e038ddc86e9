// All images are row-major and contiguous, and inputs never overlap outputs.
#pragma once

#include <cstddef>
#include <cstdint>

namespace edgefq {

constexpr int kBlock = 8;

constexpr int blocks_in(int pixels) { return (pixels + kBlock - 1) / kBlock; }

// Grades each 8-pixel block of a print near 500 dpi from 0 (no ridges) to 4.
void block_quality(const uint8_t* gray, int height, int width, uint8_t* grades);

// The ridge network's input, two bytes a pixel: locally normalised contrast, then the grey level.
void ridge_planes(const uint8_t* gray, const uint8_t* mask, int height, int width, uint8_t* planes);

// Sharpens coarse log-odds of skin with a colour model fitted to these very pixels.
void skin_log_odds(const uint8_t* rgb, const float* prior, size_t pixels, float* posterior);

}  // namespace edgefq
