// Cells that look alike count only if one turn, scaling and shift carries them onto each other.
#include <algorithm>
#include <cmath>

#include "comparison.h"
#include "dispatch.h"

namespace edgefq {
namespace {

// Distances are in cells.
constexpr float kTolerance = 2.3f;  // what skin stretches by
constexpr float kLeastScale = 0.7f, kMostScale = 1.4f;
constexpr float kLeastTurnCosine = 0.4f;
constexpr float kShortestBase = 3;  // between the two pairs that propose a motion
constexpr int kProposers = 48;      // the most alike pairs
constexpr int kProposals = 96;
constexpr int kRefinements = 2;
constexpr int kLanes = 16;

static_assert(kAnchors % kLanes == 0);

bool is_plausible(const Motion& motion) {
  const float scale = std::sqrt(motion.cos * motion.cos + motion.sin * motion.sin);
  return scale > kLeastScale && scale < kMostScale && motion.cos > kLeastTurnCosine * scale;
}

// Columns of numbers, padded with weightless pairs to whole vectors.
struct Pairs {
  int count = 0;
  alignas(64) float from_x[kAnchors] = {}, from_y[kAnchors] = {};
  alignas(64) float to_x[kAnchors] = {}, to_y[kAnchors] = {}, weight[kAnchors] = {};

  float agreement(const Motion& motion, int i) const {
    const float dx = motion.moved_x(from_x[i], from_y[i]) - to_x[i];
    const float dy = motion.moved_y(from_x[i], from_y[i]) - to_y[i];
    const float closeness = 1 - (dx * dx + dy * dy) * (1 / (kTolerance * kTolerance));
    return weight[i] * (closeness > 0 ? closeness : 0);
  }

  // A sum for each lane, which vectorises without leave to reorder additions.
  float support(const Motion& motion) const {
    float lanes[kLanes] = {}, total = 0;
    for (int start = 0; start < count; start += kLanes)
#pragma GCC unroll 1
      for (int lane = 0; lane < kLanes; ++lane) lanes[lane] += agreement(motion, start + lane);
    for (float lane : lanes) total += lane;
    return total;
  }
};

// The least-squares motion of the pairs that `add` was given.
class Fit {
 public:
  void add(const Pairs& p, int i, float w) {
    total_ += w;
    from_x_ += w * p.from_x[i], from_y_ += w * p.from_y[i];
    to_x_ += w * p.to_x[i], to_y_ += w * p.to_y[i];
    square_ += w * (p.from_x[i] * p.from_x[i] + p.from_y[i] * p.from_y[i]);
    dot_ += w * (p.from_x[i] * p.to_x[i] + p.from_y[i] * p.to_y[i]);
    cross_ += w * (p.from_x[i] * p.to_y[i] - p.from_y[i] * p.to_x[i]);
  }

  // False if the pairs are too close together, or move as no finger does.
  bool solve(Motion& motion) const {
    const float spread = total_ * square_ - from_x_ * from_x_ - from_y_ * from_y_;
    if (!(4 * spread > kShortestBase * kShortestBase * total_ * total_)) return false;
    Motion fitted;
    fitted.cos = (total_ * dot_ - from_x_ * to_x_ - from_y_ * to_y_) / spread;
    fitted.sin = (total_ * cross_ - from_x_ * to_y_ + from_y_ * to_x_) / spread;
    const float x = (to_x_ - fitted.moved_x(from_x_, from_y_)) / total_;
    const float y = (to_y_ - fitted.moved_y(from_x_, from_y_)) / total_;
    if (!is_plausible(fitted)) return false;
    motion = {fitted.cos, fitted.sin, x, y};
    return true;
  }

 private:
  float total_ = 0, from_x_ = 0, from_y_ = 0, to_x_ = 0, to_y_ = 0, square_ = 0, dot_ = 0, cross_ = 0;
};

bool find_motion(const Pairs& pairs, Motion& best) {
  const int proposers = std::min(pairs.count, kProposers);
  float best_support = 0;
  for (int n = 0; n < kProposals; ++n) {
    Fit fit;
    fit.add(pairs, n % proposers, 1);
    fit.add(pairs, (7 * n + 5 + 11 * (n / proposers)) % proposers, 1);  // a fixed scatter of partners
    Motion motion;
    if (!fit.solve(motion)) continue;
    const float support = pairs.support(motion);
    if (support > best_support) best_support = support, best = motion;
  }
  for (int round = 0; round < kRefinements && best_support > 0; ++round) {
    Fit fit;
    for (int i = 0; i < pairs.count; ++i) fit.add(pairs, i, pairs.agreement(best, i));
    fit.solve(best);
  }
  return best_support > 0;
}

}  // namespace

std::optional<Motion> align(const Cells& first, const Cells& second, std::vector<CellPair> alike) {
  if (alike.size() < 2) return {};
  const auto more_alike = [](const CellPair& a, const CellPair& b) {
    return a.cosine != b.cosine ? a.cosine > b.cosine : a.first < b.first;
  };
  std::sort(alike.begin(), alike.end(), more_alike);

  std::optional<Motion> found;
  dispatch([&] {
    Pairs pairs;
    for (const CellPair& pair : alike) {
      const int i = pairs.count++;
      pairs.from_x[i] = float(first.x(pair.first)), pairs.from_y[i] = float(first.y(pair.first));
      pairs.to_x[i] = float(second.x(pair.second)), pairs.to_y[i] = float(second.y(pair.second));
      pairs.weight[i] = pair.cosine * pair.cosine;
    }
    if (Motion motion; find_motion(pairs, motion)) found = motion;
  });
  return found;
}

}  // namespace edgefq
