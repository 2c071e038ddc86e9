// All images are row-major and contiguous, and inputs never overlap outputs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace edgefq {

constexpr int kBlock = 8;

constexpr int blocks_in(int pixels) { return (pixels + kBlock - 1) / kBlock; }

// Grades each 8-pixel block of a print near 500 dpi from 0 (no ridges) to 4.
void block_quality(const uint8_t* gray, int height, int width, uint8_t* grades);

// The ridge network's input, two bytes a pixel: locally normalised contrast, then the grey level.
void ridge_planes(const uint8_t* gray, const uint8_t* mask, int height, int width, uint8_t* planes);

// Sharpens coarse log-odds of skin with a colour model fitted to these very pixels.
void skin_log_odds(const uint32_t* rgba, const float* prior, size_t pixels, float* posterior);

constexpr int kPatchSide = 64, kMostPatches = 16;

// The ridge period, from `low` to `high`, of each patch whose top left x, y is given; 0 for none.
void patch_periods(const uint8_t* gray, size_t stride, const int32_t* corners, int count, float low,
                   float high, float* periods);

}  // namespace edgefq
