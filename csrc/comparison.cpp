#include "comparison.h"

#include <algorithm>
#include <cmath>

namespace edgefq {
namespace {

constexpr float kPriorOverlap = 40;  // so that a sliver of overlap cannot score well by chance
constexpr float kUsualCells = 400;

float log_size(size_t cells) { return std::log((float(cells) + kPriorOverlap) / kUsualCells); }

}  // namespace

Comparison compare(const Cells& one, const Cells& other) {
  const bool swapped = other.precedes(one);
  const Cells &first = swapped ? other : one, &second = swapped ? one : other;
  const auto motion = align(first, second, mutual_best_pairs(first, second));
  const auto overlap = motion ? overlapping_pairs(first, second, *motion) : std::vector<CellPair>();

  // A shared flow makes cells somewhat alike. The fourth power counts those that share minutiae.
  float agreement = 0;
  for (const CellPair& pair : overlap) {
    const float cosine = std::clamp(pair.cosine, 0.0f, 1.0f), square = cosine * cosine;
    agreement += square * square;
  }
  const auto [least_smooth, most_smooth] = std::minmax({first.smoothness(), second.smoothness()});
  const auto [least_kept, most_kept] = std::minmax({first.kept_energy(), second.kept_energy()});
  return {agreement / (float(overlap.size()) + kPriorOverlap),
          {1, log_size(overlap.size()), log_size(first.count()), log_size(second.count()), least_smooth,
           most_smooth, least_kept, most_kept}};
}

float ScoreCalibration::decades(const Comparison& comparison) const {
  Context context;
  for (int i = 0; i < kContextSize; ++i)
    context[i] = std::max(std::min(comparison.context[i], highest[i]), lowest[i]);
  double log_level = 0;
  for (int i = 0; i < kContextSize * kContextSize; ++i)
    log_level += double(impostor_level[i]) * context[i / kContextSize] * context[i % kContextSize];
  const float level = std::max(float(std::exp(std::min(log_level, 0.0))), least_level);
  const float ratio = comparison.similarity / level;
  const auto above = std::upper_bound(steps.begin() + 1, steps.end() - 1, ratio), below = above - 1;
  return std::max(float(below - steps.begin()) + (ratio - *below) / (*above - *below), 0.0f);
}

}  // namespace edgefq
