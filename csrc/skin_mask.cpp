// No fixed range of colours separates every skin from wood, beige or a colour cast. So the colours
// of skin and of its surroundings are counted in the picture itself, where the prior is sure.
#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "dispatch.h"
#include "kernels.h"
#include "sampling.h"

namespace edgefq {
namespace {

constexpr int kBins = 16;  // along brightness, redness and blueness
constexpr int kCells = kBins * kBins * kBins;
constexpr float kSure = 2.0f;            // prior log-odds beyond which a pixel is a sample
constexpr float kUnseenShare = 1e-3f;    // a colour that neither side shows is no evidence
constexpr float kStrongestEvidence = 4;  // so that glare cannot punch a hole in sure skin
constexpr float kChromaGain = 40.0f;     // bins per unit of chromaticity

using Histogram = std::array<float, kCells>;

inline int32_t bin(float position) { return std::clamp(int32_t(position), 0, kBins - 1); }

// Chromaticity ignores shading, and the square root gives dark pictures their share of the bins.
void colour_cells(const uint32_t* rgba, size_t pixels, int32_t* __restrict cells) {
  for (size_t i = 0; i < pixels; ++i) {
    const int32_t r = channel(rgba[i], 0), g = channel(rgba[i], 1), b = channel(rgba[i], 2);
    const float total = float(r + g + b + 12);
    const int32_t brightness = bin(std::sqrt(total * (kBins * kBins / 780.0f)));
    const int32_t redness = bin(5.5f + kChromaGain * float(r - g) / total);
    const int32_t blueness = bin(9.5f + kChromaGain * float(b - g) / total);
    cells[i] = (brightness * kBins + redness) * kBins + blueness;
  }
}

// Shares each count with its neighbours along one axis, as 1:4:1.
template <int Stride>
void smooth(Histogram& counts) {
  std::array<float, kCells + 2 * Stride> padded{};
  std::copy(counts.begin(), counts.end(), padded.begin() + Stride);
  for (int i = 0; i < kCells; ++i) {
    const int along = i / Stride % kBins;
    const float below = padded[i], above = padded[i + 2 * Stride];
    counts[i] = (4 * counts[i] + (along > 0 ? below : 0) + (along < kBins - 1 ? above : 0)) / 6;
  }
}

void to_shares(Histogram& counts, size_t samples) {
  smooth<1>(counts);
  smooth<kBins>(counts);
  smooth<kBins * kBins>(counts);
  for (float& count : counts) count = count / float(samples) + kUnseenShare;
}

// log(a / b) within 0.05 up to kStrongestEvidence, in operations that vectorise.
inline float log_ratio(float a, float b) {
  const float root = std::sqrt(std::sqrt(std::sqrt(std::sqrt(a / b))));
  return 32 * (root - 1) / (root + 1);
}

}  // namespace

void skin_log_odds(const uint32_t* rgba, const float* prior, size_t pixels, float* posterior) {
  dispatch([=] {
    std::vector<int32_t> cells(pixels);
    colour_cells(rgba, pixels, cells.data());

    Histogram skin{}, other{};
    size_t skin_samples = 0, other_samples = 0;
    for (size_t i = 0; i < pixels; ++i) {
      if (prior[i] > kSure) ++skin[cells[i]], ++skin_samples;
      if (prior[i] < -kSure) ++other[cells[i]], ++other_samples;
    }

    Histogram evidence{};
    if (skin_samples && other_samples) {
      to_shares(skin, skin_samples);
      to_shares(other, other_samples);
      for (int i = 0; i < kCells; ++i) {
        const float ratio = log_ratio(skin[i], other[i]);
        evidence[i] = std::min(std::max(ratio, -kStrongestEvidence), kStrongestEvidence);
      }
    }
    for (size_t i = 0; i < pixels; ++i) posterior[i] = prior[i] + evidence[cells[i]];
  });
}

}  // namespace edgefq
