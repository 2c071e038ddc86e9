#include "seams.h"

#include <numeric>

namespace edgefq {
namespace {

constexpr double kColumn = 2;                     // wide
constexpr int kFlank = 4, kNarrowest = 7;         // columns
constexpr double kCrown = 18, kCrownShare = 0.6;  // the upper part of a column, where ridges arch in every pattern
constexpr double kTilts[] = {0, -0.3, 0.3};       // radians
constexpr double kLeastSlope = 0.13, kArchSlope = 0.7;
constexpr double kNotchWeight = 0.04, kDeepestNotch = 6;  // a dip in the outline counts as this much slope a period

// A lobe in columns, from left to right.
struct Crown {
  Crown(const Lobe& lobe, Point up) : across(lobe.span({-up.y, up.x})), count(int(across.length() / kColumn) + 1), tops(count, -HUGE_VAL), slopes(count) {
    const auto column = [&](const FlowCell& cell) { return int(bounded<double>((cross(up, cell.at) - across.low) / kColumn, 0, count - 1)); };
    std::vector<double> bases(count, HUGE_VAL), weights(count, 1);
    for (const FlowCell& cell : lobe.cells) {
      const int i = column(cell);
      bases[i] = std::min(bases[i], dot(cell.at, up)), tops[i] = std::max(tops[i], dot(cell.at, up));
    }
    for (const FlowCell& cell : lobe.cells)
      if (const int i = column(cell); tops[i] - dot(cell.at, up) < std::min(kCrown, kCrownShare * (tops[i] - bases[i])))
        slopes[i] += cross(doubled(up), cell.flow), weights[i] += length(cell.flow);
    for (int i = 0; i < count; ++i) slopes[i] /= weights[i];
  }

  double slope(int first, int columns) const { return std::accumulate(&slopes[first], &slopes[first] + columns, 0.0) / columns; }

  double notch(int at) const {
    const auto here = tops.begin() + at;
    const double rim = std::min(*std::max_element(tops.begin(), here), *std::max_element(here, tops.end()));
    return bounded<double>(rim - std::min(here[-1], here[0]), 0, kDeepestNotch);
  }

  Span across;
  int count;
  std::vector<double> tops;
  std::vector<double> slopes;  // how far the ridges fall to the right, from -1 to 1
};

struct Seam {
  Point up;
  double place = 0;  // across the fingers
  double clarity = 0;
};

// Where ridges that have risen and fallen rise again, and go on to fall.
Seam clearest_seam(const Lobe& lobe, Point up) {
  const Crown crown(lobe, up);
  Seam best;
  for (int at = kNarrowest; at <= crown.count - kNarrowest; ++at) {
    double rise = -1, fall = -1;
    for (int first = 0; first + kFlank < at; ++first) rise = std::max(rise, -crown.slope(first, kFlank));
    for (int first = at + 1; first + kFlank <= crown.count; ++first) fall = std::max(fall, crown.slope(first, kFlank));
    const double left = crown.slope(at - kFlank, kFlank), right = -crown.slope(at, kFlank), notch = kNotchWeight * crown.notch(at);
    if (std::min({rise, left, right, fall}) + notch > kLeastSlope && left + right + notch > best.clarity + 2 * kLeastSlope)
      best = {up, crown.across.low + at * kColumn, left + right + notch - 2 * kLeastSlope};
  }
  return best;
}

}  // namespace

std::vector<Lobe> parted_at_seams(Lobe lobe, Point up) {
  Seam best;
  for (double tilt : kTilts)
    if (const Seam seam = clearest_seam(lobe, up * std::cos(tilt) + Point{-up.y, up.x} * std::sin(tilt)); seam.clarity > best.clarity) best = seam;
  if (!best.clarity) return {std::move(lobe)};
  Lobe left{{}, lobe.side, lobe.radius}, right = left;
  for (const FlowCell& cell : lobe.cells) (cross(best.up, cell.at) < best.place ? left : right).cells.push_back(cell);
  std::vector<Lobe> parts = parted_at_seams(std::move(left), up);
  for (Lobe& part : parted_at_seams(std::move(right), up)) parts.push_back(std::move(part));
  return parts;
}

bool share_an_arch(const Lobe& left, const Lobe& right, Point up) {
  const Crown rising(left, up), falling(right, up);
  return falling.slope(0, falling.count) - rising.slope(0, rising.count) > kArchSlope;
}

}  // namespace edgefq
