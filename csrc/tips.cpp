#include "tips.h"

#include "dispatch.h"
#include "kernels.h"
#include "loops.h"
#include "masks.h"
#include "thumbnail.h"

namespace edgefq {
namespace {

constexpr size_t kMostTips = 10;
constexpr double kMapStep = 2;             // thumbnail pixels per pixel of a map of odds
constexpr double kStrayBrightness = 0.4;   // of the brightest tip
constexpr double kRoughestSkin = 0.15;     // generated tips stay under this even in heavy noise
constexpr double kNoiseFloor = 60;         // added to a brightness, so that noise in the dark is not rough
constexpr Size kViewShape{80, 48};         // the upright view in which an outline is traced
constexpr double kViewFinger = 28;         // a finger's width in that view
constexpr int kSpeckRadius = 2;            // in that view
constexpr double kLeastContextWidth = 4;   // thumbnail pixels
// In finger widths:
constexpr double kWidest = 0.75;    // from a tip's axis to its side
constexpr double kMayTouch = 2.5;   // between two spines
constexpr double kNeighbour = 2;    // between two tips of one hand
constexpr double kContext = 2.5;    // around the places in a closer look

// The middle line of a fingertip.
struct Spine {
  Point centre, up;
  double width, mass, confidence;

  bool holds(Point point) const {
    const Point offset = point - centre;
    return std::abs(cross(offset, up)) < 0.5 * width && std::abs(dot(offset, up)) < 1.8 * width;
  }
};

struct Traced {
  Tip tip;
  double brightness;
};

RegionOf<float> placed(const Image<float>& odds, const FinderMaps& maps) { return {odds, {}, kMapStep / maps.scale}; }

Bytes above(const Image<float>& odds, float level) {
  Bytes mask(odds.size());
  dispatch([&] {
    for (int y = 0; y < mask.height; ++y)
      for_each_x<32>(mask.width, [=, from = odds.row(y), to = mask.row(y)](ptrdiff_t x) { to[x] = from[x] > level; });
  });
  return mask;
}

std::optional<Spine> spine_of(const Shape& shape, Size frame, const FinderMaps& maps) {
  Point place, up;
  double mass = 0, log_width = 0;
  for (const Run& run : shape.runs)
    for (int x = run.left, y = run.y; x < run.right; ++x) {
      const double weight = 1 / (1 + std::exp(-maps.spine.row(y)[x]));
      const auto at = [&](const Image<float>& map) { return weight * map.row(y / 2)[x / 2]; };
      place = place + Point{double(x), double(y)} * weight, up = up + Point{at(maps.up_x), at(maps.up_y)};
      mass += weight, log_width += at(maps.log_width);
    }
  const double width = std::exp(log_width / mass) / kMapStep, angle = std::atan2(up.y, up.x);
  const bool is_sane = 0.01 < width && width < maps.spine.width && !std::isnan(angle);
  if (!is_sane || mass / shape.area <= maps.levels.least_confidence || mass <= maps.levels.least_spine_area * width * width)
    return {};
  const RegionOf<float> grid = placed(maps.spine, maps);
  return Spine{turned(grid.to_frame(place * (1 / mass)), frame), turned({std::cos(angle), std::sin(angle)}, frame),
               width * grid.step, mass, mass / shape.area};
}

std::vector<Spine> find_spines(Size frame, const FinderMaps& maps) {
  std::vector<Spine> candidates, spines;
  for (const Shape& shape : shapes(above(maps.spine, 0), Touching::sides))
    if (const auto spine = spine_of(shape, frame, maps)) candidates.push_back(*spine);
  std::stable_sort(candidates.begin(), candidates.end(), [](const Spine& a, const Spine& b) { return a.mass > b.mass; });
  for (const Spine& candidate : candidates) {
    const auto covers = [&](const Spine& spine) { return spine.holds(candidate.centre); };
    if (spines.size() < kMostTips && std::none_of(spines.begin(), spines.end(), covers)) spines.push_back(candidate);
  }
  return spines;
}

// A transposed map gives the view's mirror image.
Image<float> odds_view(const RegionOf<float>& odds, const Pose& pose, Size frame) {
  Image<float> seen = view(odds, {turned(pose.centre, frame), turned(pose.up, frame), pose.step, pose.shape});
  if (is_transposed(frame))
    dispatch([&] {
      for (int y = 0; y < seen.height; ++y) std::reverse(seen.row(y), seen.row(y) + kViewShape.width);
    });
  return seen;
}

// Divides the view between two fingers that may touch.
void keep_nearer_to_own_axis(const Pose& pose, const Spine& own, const Spine& other, Bytes& mask) {
  const Point middle = pose.middle(), centre = pose.from_frame(other.centre);
  const float own_axis = float(middle.x), widths = float(other.width / own.width);
  for (int y = 0; y < kViewShape.height; ++y) {
    const float other_axis = float(centre.x + cross(own.up, other.up) * (centre.y - y));
    uint8_t* row = mask.row(y);
    for (int x = 0; x < kViewShape.width; ++x) row[x] &= std::abs(float(x) - own_axis) * widths < std::abs(float(x) - other_axis);
  }
}

// A view repeats the frame's last pixels, so skin at an edge would smear outwards and widen the hull.
void keep_within_frame(const Pose& pose, Size frame, Bytes& mask) {
  const double margin = pose.step;
  const auto is_within = [&](int x, int y) {
    const Point at = pose.to_frame({double(x), double(y)});
    return -margin < at.x && at.x < frame.width + margin && -margin < at.y && at.y < frame.height + margin;
  };
  for (int y = 0; y < mask.height; ++y) {
    int left = 0, right = mask.width - 1;
    while (left <= right && !is_within(left, y)) mask.row(y)[left++] = 0;
    while (left < right && !is_within(right, y)) mask.row(y)[right--] = 0;
  }
}

Bytes tip_mask(const Words& rgba, const Pose& pose, Size frame, const FinderMaps& maps, const Spine& spine,
               const std::vector<Spine>& spines) {
  const Image<float> hand = odds_view(placed(maps.hand, maps), pose, frame), tip = odds_view(placed(maps.tip, maps), pose, frame);
  Image<float> skin(kViewShape);
  skin_log_odds(rgba.data, hand.data, skin.count(), skin.data);
  Bytes mask(kViewShape);
  dispatch([&] {
    // Colour finds the sides, where both maps fade; the crease is where the tip fades alone.
    for_each_x(int(mask.count()), [skin = skin.data, hand = hand.data, tip = tip.data, mask = mask.data,
                                   margin = float(maps.levels.crease_margin)](ptrdiff_t i) {
      mask[i] = (skin[i] > 0) & ((tip[i] > hand[i] - margin) | (tip[i] > 0));
    });
    constexpr int kBeside = kViewShape.width / 2 - int(kWidest * kViewFinger);
    for (int y = 0; y < mask.height; ++y)
      for (int start : {0, kViewShape.width - kBeside}) std::fill_n(mask.row(y) + start, kBeside, 0);
    for (const Spine& other : spines)
      if (&other != &spine && length(other.centre - spine.centre) < kMayTouch * spine.width)
        keep_nearer_to_own_axis(pose, spine, other, mask);
  });
  Bytes whole = opened(mask, kSpeckRadius);
  keep_within_frame(pose, frame, whole);
  return whole;
}

double mean_brightness(const Words& rgba, const std::vector<Shape>& parts) {
  uint32_t sum = 0, count = 0;
  for (const Shape& part : parts) {
    count += part.area;
    for (const Run& run : part.runs)
      for (int x = run.left; x < run.right; ++x) sum += brightness(rgba.row(run.y)[x]);
  }
  return double(sum) / count;
}

// The mean change of brightness from one row to the next.
double mean_step(const Words& rgba, const Shape& part) {
  int sum = 0;
  for (const Run& run : part.runs) {
    const uint32_t *row = rgba.row(run.y), *above = rgba.row(std::max(run.y - 1, 0));
    for (int x = run.left; x < run.right; ++x) sum += std::abs(brightness(row[x]) - brightness(above[x]));
  }
  return double(sum) / part.area;
}

std::optional<Traced> trace(const Frame& frame, const FinderMaps& maps, const Spine& spine, const std::vector<Spine>& spines) {
  const Pose pose{spine.centre, spine.up, spine.width / kViewFinger, kViewShape};
  const Words rgba = rgba_view(frame, pose);
  const std::vector<Shape> parts = shapes(tip_mask(rgba, pose, frame.size, maps, spine, spines), Touching::corners);
  if (parts.empty()) return {};
  const Polygon visible = convex_hull(intersection(to_frame(pose, parts[0].outline()), corners(frame.size)));
  if (visible.size() < 3 || area(visible) < maps.levels.least_spine_area * spine.width * spine.width) return {};
  // Eaves and railings are shaped like fingers, but skin is smooth at this size.
  const double light = mean_brightness(rgba, parts);
  const bool is_doubtful = spine.confidence < (1 + maps.levels.least_confidence) / 2;
  if (is_doubtful && mean_step(rgba, parts[0]) > kRoughestSkin * (light + kNoiseFloor)) return {};
  return Traced{{visible, centroid(visible), spine.up, spine.width}, light};
}

// Something that stands alone and is far darker than another tip is furniture, not a finger.
bool is_stray(const Traced& one, const std::vector<Traced>& all) {
  bool is_outshone = false;
  for (const Traced& other : all) {
    if (&other != &one && length(other.tip.centre - one.tip.centre) < kNeighbour * other.tip.width) return false;
    is_outshone |= one.brightness < kStrayBrightness * other.brightness;
  }
  return is_outshone;
}

}  // namespace

std::vector<Tip> trace_tips(const Frame& frame, const FinderMaps& maps) {
  const std::vector<Spine> spines = find_spines(frame.size, maps);
  std::vector<Traced> traced;
  for (const Spine& spine : spines)
    if (auto found = trace(frame, maps, spine, spines)) traced.push_back(std::move(*found));
  std::vector<Tip> tips;
  Point up;
  for (const Traced& each : traced)
    if (!is_stray(each, traced)) tips.push_back(each.tip), up = up + each.tip.up;
  std::stable_sort(tips.begin(), tips.end(), [=](const Tip& a, const Tip& b) { return cross(up, a.centre) < cross(up, b.centre); });
  return tips;
}

std::optional<std::pair<Points, double>> small_tips(Size frame, const FinderMaps& maps) {
  Points ends;
  double log_width = 0, count = 0;
  for (const Run& run : runs_of(above(maps.tip, float(maps.levels.hint_odds)))) {
    for (int x = run.left; x < run.right; ++x) log_width += maps.log_width.row(run.y / 2)[x / 2], ++count;
    for (int x : {run.left, run.right - 1}) ends.push_back(turned(Point{x + 0.5, run.y + 0.5} * (kMapStep / maps.scale), frame));
  }
  const double width = std::exp(log_width / count);
  if (!(width < maps.levels.small_finger)) return {};
  return std::pair(ends, kContext * std::max(width, kLeastContextWidth) / maps.scale);
}

}  // namespace edgefq
