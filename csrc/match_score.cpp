// Cells that look alike count only if one turn, scaling and shift carries them onto each other.
#include <algorithm>
#include <cmath>

#include "dispatch.h"
#include "kernels.h"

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
constexpr float kPriorOverlap = 40;  // so that a sliver of overlap cannot score well by chance
constexpr int kLanes = 16;

struct Motion {
  float cos = 1, sin = 0, x = 0, y = 0;  // the cosine and sine carry the scale

  float moved_x(float from_x, float from_y) const { return cos * from_x - sin * from_y + x; }
  float moved_y(float from_x, float from_y) const { return sin * from_x + cos * from_y + y; }

  bool plausible() const {
    const float scale = std::sqrt(cos * cos + sin * sin);
    return scale > kLeastScale && scale < kMostScale && cos > kLeastTurnCosine * scale;
  }
};

// Columns of numbers, padded with weightless pairs to whole vectors.
struct Pairs {
  int count = 0;
  alignas(64) float from_x[kMostCells] = {}, from_y[kMostCells] = {};
  alignas(64) float to_x[kMostCells] = {}, to_y[kMostCells] = {}, weight[kMostCells] = {};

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
    if (!fitted.plausible()) return false;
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

// How many of the first cells land on the second print. Templates may keep only every other cell.
int overlap(const Cells& first, const Cells& second, const Motion& motion) {
  bool covered[kGridSide][kGridSide + 1] = {};
  for (int i = 0; i < second.count; ++i) {
    const int x = second.places[2 * i], y = second.places[2 * i + 1];
    covered[y][x] = covered[y][x + 1] = true;
  }
  int count = 0;
  for (int i = 0; i < first.count; ++i) {
    const float from_x = first.places[2 * i], from_y = first.places[2 * i + 1];
    const float x = motion.moved_x(from_x, from_y) + 1, y = motion.moved_y(from_x, from_y) + 0.5f;
    count += x >= 0 && y >= 0 && x < kGridSide && y < kGridSide && covered[int(y)][int(x)];
  }
  return count;
}

}  // namespace

float match_score(const Cells& first, const Cells& second) {
  std::vector<CellPair> alike = mutual_best_pairs(first, second);
  if (alike.size() < 2) return 0;
  const auto proposers = alike.begin() + std::min<size_t>(alike.size(), kProposers);
  std::partial_sort(alike.begin(), proposers, alike.end(), [](const CellPair& a, const CellPair& b) {
    return a.cosine != b.cosine ? a.cosine > b.cosine : a.first < b.first;
  });

  float score = 0;
  dispatch([&] {
    Pairs pairs;
    for (const CellPair& pair : alike) {
      const int i = pairs.count++;
      pairs.from_x[i] = first.places[2 * pair.first], pairs.from_y[i] = first.places[2 * pair.first + 1];
      pairs.to_x[i] = second.places[2 * pair.second], pairs.to_y[i] = second.places[2 * pair.second + 1];
      pairs.weight[i] = pair.cosine * pair.cosine;
    }
    Motion motion;
    if (!find_motion(pairs, motion)) return;
    const float support = pairs.support(motion);
    score = support / (std::max(float(overlap(first, second, motion)), support) + kPriorOverlap);
  });
  return score;
}

}  // namespace edgefq
