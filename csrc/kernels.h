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

constexpr int kDescriptorSize = 64;
constexpr int kLargestLevel = 7;  // of a descriptor's values, either side of zero
constexpr int kMostCells = 512;
constexpr int kGridSide = 64;  // places are below this

// A template's cells: a descriptor each, and its place on the crop's grid as x, y.
struct Cells {
  const int8_t* descriptors;
  const uint8_t* places;
  int count;
};

struct CellPair {
  int first, second;
  float cosine;
};

// The cells that are each other's nearest by cosine, where that is positive.
std::vector<CellPair> mutual_best_pairs(const Cells& first, const Cells& second);

// From 0 to 1: the share of two prints' overlap in which like cells lie in like places.
float match_score(const Cells& first, const Cells& second);

}  // namespace edgefq
