// Patches vote on the period, at one size of the image after another until enough of them agree.
#include "ridge_scale.h"

#include <array>
#include <limits>

#include "crop.h"
#include "filters.h"
#include "sampling.h"

namespace edgefq {
namespace {

constexpr int kEnlarged = -1, kLevels = 4;  // the image is level 0, and each is half the size of the one before
constexpr size_t kMostEnlarged = 400'000;   // pixels; a slap at 200 dpi
constexpr double kWorthEnlarging = 4, kFinestSeenHalved = 7.2, kCoarsest = 21;  // periods, in the pixels of a level
constexpr double kAlike = 1.25, kNearExpected = 1.6;                // ratios of periods
constexpr double kRuled = 0.97, kBetterRepeat = 0.85, kPoorRepeat = 0.3;
constexpr double kFewRidges = 16;  // across an image
constexpr double kRidgesBetweenCreases = 2.4, kGrainGain = 1.5;
constexpr int kProfileRows = 24;
constexpr int kLeastVotes = 3, kLeastSurprisingVotes = 5, kDecisiveVotes = 7;
constexpr float kClearerThanText = 0.8f;

struct Trial {
  int placed, measured;     // the levels at which patches are
  double finest, coarsest;  // periods, in the pixels of the latter
};

// The first suits 500 dpi.
constexpr Trial kTrials[] = {{1, 0, 2.4, kCoarsest}, {0, 0, 2.4, kCoarsest}, {2, 1, 5, kCoarsest}, {3, 2, 5, kCoarsest},
                             {kEnlarged, kEnlarged, 4.2, 2 * kWorthEnlarging}};

class Pyramid {
 public:
  explicit Pyramid(const Region& gray) : grays_{gray} {}

  int finest_level() const { return grays_.front().pixels.count() <= kMostEnlarged ? kEnlarged : 0; }

  Region gray(int level) {
    if (level == kEnlarged) return enlarged_ ? *enlarged_ : enlarged_.emplace(enlarged(grays_.front()));
    while (int(grays_.size()) <= level) grays_.push_back(reduced(grays_.back(), 2 * grays_.back().step));
    return grays_[level];
  }

  int level_for(double period) const {
    return int(bounded<double>(std::round(std::log2(period / (kFlowPeriod * grays_.front().step))), finest_level(), kLevels - 1));
  }

  ScaledFlow& flow(int level) {
    std::optional<ScaledFlow>& kept = flows_[level - kEnlarged];
    if (!kept) {
      kept = ScaledFlow{{}, grays_.front(), FlowMap(gray(level)), {}};
      kept->clearest = clearest_cells(kept->flow);
    }
    return *kept;
  }

 private:
  std::vector<Region> grays_;
  std::optional<Region> enlarged_;
  std::array<std::optional<ScaledFlow>, kLevels - kEnlarged> flows_;
};

struct Vote {
  int count = 0;
  double period = 0;
};

bool is_within(double ratio, double a, double b) { return a < ratio * b && b < ratio * a; }

// The largest group of like periods.
Vote majority(const std::vector<double>& periods) {
  Vote best;
  for (double period : periods) {
    Vote vote;
    for (double other : periods)
      if (is_within(kAlike, period, other)) ++vote.count, vote.period += other;
    if (vote.count > best.count) best = {vote.count, vote.period / vote.count};
  }
  return best;
}

// Lines of text and ruled paper have a period too, but run straight across or down the page.
bool is_ruled(const ScaledFlow& at) {
  double square = 0, lengths = 0;
  for (size_t cell : at.clearest.cells) square += at.flow.cosine[cell], lengths += at.flow.coherence[cell];
  return std::abs(square) > kRuled * lengths;
}

// A fine scan's grain or dither has a period too. Reducing the image weakens ridges, and strengthens what grain lies on.
bool is_grain(const ScaledFlow& at, const FlowMap& coarser) {
  const int factor = int(coarser.place.step / at.flow.place.step);
  size_t votes = 0;
  for (size_t cell : at.clearest.cells) {
    const int row = std::min(int(cell) / at.flow.grid.columns / factor, coarser.grid.rows - 1);
    const int column = std::min(int(cell) % at.flow.grid.columns / factor, coarser.grid.columns - 1);
    votes += coarser.energy[size_t(row) * coarser.grid.columns + column] > kGrainGain * at.flow.energy[cell];
  }
  return 2 * votes > at.clearest.cells.size();
}

// The least difference between a view and itself some rows on.
int self_difference(const Bytes& view, int shortest, int longest) {
  int least = std::numeric_limits<int>::max();
  for (int lag = shortest; lag <= longest; ++lag) {
    int sum = 0;
    for (int i = 0; i < kProfileRows * view.width; ++i) sum += std::abs(view.data[i] - view.data[i + lag * view.width]);
    least = std::min(least, sum);
  }
  return least;
}

// Heavy ink leaves thin valleys, whose strongest wave is half as long as the ridges are apart.
// Then the image repeats better after two such waves than after one, where it repeats poorly.
bool is_overtone(const Region& gray, const ScaledFlow& at, double period) {
  size_t votes = 0;
  for (size_t cell : at.clearest.cells) {
    const Point normal = halved({at.flow.cosine[cell], at.flow.sine[cell]});
    const Bytes profile = view(gray, {at.flow.centre(cell), normal, period / 6, {kProfileRows + 14, 8}});
    const int after_one = self_difference(profile, 5, 7);
    votes += self_difference(profile, 10, 14) < kBetterRepeat * after_one && after_one > kPoorRepeat * self_difference(profile, 3, 3);
  }
  return 2 * votes > at.clearest.cells.size();
}

}  // namespace

ScaledFlow find_ridge_scale(const Region& gray, double expected) {
  Pyramid pyramid(gray);
  const double side = gray.step * std::min(gray.pixels.height, gray.pixels.width);
  const auto is_page = [=](const Vote& vote) { return side > kManyRidges * vote.period; };
  // In an image that would hold few such ridges, they may be the creases of a finer print.
  const auto may_be_creases = [=](const Vote& vote) { return side < kFewRidges * vote.period; };
  Vote best;
  int voters = 0;
  for (const auto& [placed, measured, finest, coarsest] : kTrials) {
    if (placed < pyramid.finest_level()) continue;
    const ScaledFlow& at = pyramid.flow(placed);
    if (at.clearest.cells.empty()) continue;
    Points centres;
    for (size_t cell : at.clearest.cells) centres.push_back(at.flow.centre(cell));
    const Region level = pyramid.gray(measured);
    const Vote vote = majority(periods_around(level, centres, finest * level.step, coarsest * level.step));
    const bool is_credible = is_within(kNearExpected, vote.period, expected)
                                 ? vote.count >= kLeastVotes
                                 : vote.count >= kLeastSurprisingVotes && !is_ruled(at);
    const int suited = pyramid.level_for(vote.period);
    const bool may_be_grain = is_page(vote) && suited + 1 < kLevels;
    if (is_credible && !(may_be_grain && is_grain(pyramid.flow(suited), pyramid.flow(std::min(suited + 2, kLevels - 1)).flow))) {
      // The strokes of a page's letters agree on a period too, and outvote ridges that halving has blurred.
      const bool was_text = placed == 0 && is_page(best) && vote.count >= kDecisiveVotes;
      const bool were_creases = may_be_creases(best) && kRidgesBetweenCreases * vote.period < best.period;
      if (vote.count > best.count || was_text || were_creases) best = vote, voters = placed;
    }
    const bool may_hide_finer = placed == 1 && (best.period < kFinestSeenHalved * gray.step || (is_page(best) && at.clearest.clarity < kClearerThanText));
    if (best.count >= kDecisiveVotes && !may_be_creases(best) && !may_hide_finer) break;
  }
  const bool has_room = side > 2 * best.period * kFewRidges;
  if (best.count && has_room && is_overtone(gray, pyramid.flow(voters), best.period)) best.period *= 2;
  const double period = best.count ? best.period : expected;
  ScaledFlow found = std::move(pyramid.flow(pyramid.level_for(period)));
  if (best.count) found.period = period;
  if (period < kWorthEnlarging * gray.step) found.gray = pyramid.gray(pyramid.finest_level());
  return found;
}

}  // namespace edgefq
