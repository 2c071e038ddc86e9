#include "prints.h"

#include "crop.h"
#include "filters.h"
#include "ridge_scale.h"
#include "seams.h"
#include "slap.h"

namespace edgefq {
namespace {

constexpr double kLongestSide = 4000;  // pixels; a page is halved as long as it keeps this many
constexpr uint8_t kBarLevel = 40;
constexpr double kStraightEdge = 0.35;  // the share of a line next to a bar that is light
constexpr int kBarFringe = 2;           // pixels that resizing or compression blur
constexpr int kCorner = 8;              // pixels

// Lengths are in ridge periods.
constexpr int kLeastCells = 24;
constexpr double kScrapShare = 0.12;
constexpr double kLoneWidth = 46, kLoneLength = 62;
constexpr double kFingerSqueeze = 1.4;
constexpr size_t kMostShapes = 64, kMostLobes = 64;
constexpr double kPeriodRange = 1.75;  // times finer or coarser than the image's typical period
constexpr double kOwnPeriodRange = 1.3;  // where that is a lone print's own, and a box or signature has another
constexpr double kMeasuredPeriod = 3.3;  // pixels, at least; the more ridges a patch holds, the steadier its period
constexpr size_t kLeastPatches = 8;      // of 15, that show such a period
constexpr double kFringe = 1.5, kReach = 32;
constexpr double kWorthTurning = 1.03;  // times as much of a print in the crop
constexpr double kOval = 0.2, kSplay = 0.85;  // the least elongation; the least cosine between a finger and its hand

// Without black bars at its sides. Those leave straight edges and corners, and the ground of a white-on-black print does not.
Region without_bars(const Region& gray) {
  const Bytes& pixels = gray.pixels;
  const auto is_light = [](uint8_t level) { return level > kBarLevel; };
  Box lit{pixels.width, pixels.height, 0, 0};
  for (int y = 0; y < pixels.height; ++y) {
    const uint8_t *row = pixels.row(y), *end = row + pixels.width, *first = std::find_if(row, end, is_light);
    if (first == end) continue;
    const uint8_t* last = std::find_if(std::reverse_iterator(end), std::reverse_iterator(first), is_light).base();
    lit = {std::min(lit.left, int(first - row)), std::min(lit.top, y), std::max(lit.right, int(last - row)), y + 1};
  }
  if (std::min(lit.right - lit.left, lit.bottom - lit.top) <= 2 * kBarFringe + kCorner) return gray;

  const Box inner{lit.left + kBarFringe, lit.top + kBarFringe, lit.right - kBarFringe, lit.bottom - kBarFringe};
  const auto light_share = [&](Box box) {
    const Bytes part = pixels.part(box);
    ptrdiff_t light = 0;
    for (int y = 0; y < part.height; ++y) light += std::count_if(part.row(y), part.row(y) + part.width, is_light);
    return double(light) / double(part.count());
  };
  const auto is_straight = [&](Box line) { return light_share(line) > kStraightEdge; };
  double in_corners = 0;
  for (int x : {inner.left, inner.right - kCorner})
    for (int y : {inner.top, inner.bottom - kCorner}) in_corners += light_share({x, y, x + kCorner, y + kCorner});
  if (in_corners == 0) return gray;
  Box kept{0, 0, pixels.width, pixels.height};
  if (lit.left > 0 && is_straight({inner.left, inner.top, inner.left + 1, inner.bottom})) kept.left = inner.left;
  if (lit.top > 0 && is_straight({inner.left, inner.top, inner.right, inner.top + 1})) kept.top = inner.top;
  if (lit.right < kept.right && is_straight({inner.right - 1, inner.top, inner.right, inner.bottom})) kept.right = inner.right;
  if (lit.bottom < kept.bottom && is_straight({inner.left, inner.bottom - 1, inner.right, inner.bottom})) kept.bottom = inner.bottom;
  return gray.part(kept);
}

void invert(Bytes& pixels) {
  for (int y = 0; y < pixels.height; ++y) std::transform(pixels.row(y), pixels.row(y) + pixels.width, pixels.row(y), std::bit_not<uint8_t>());
}

// An image's ridged areas, at their own scale.
class Survey {
 public:
  Survey(const Region& gray, double expected)
      : scale_(find_ridge_scale(gray, expected)), period_(scale_.period.value_or(expected)),
        coarse_(reduced(scale_.gray, period_ / kMeasuredPeriod)), ridged_(ridged_cells(scale_.flow, scale_.clearest.cells)), shapes_(shapes(opened(ridged_, 2), Touching::sides)) {
    const auto is_speck = [](const Shape& shape) { return shape.area < kLeastCells; };
    shapes_.erase(std::find_if(shapes_.begin(), shapes_.end(), is_speck), shapes_.end());
    shapes_.resize(std::min(shapes_.size(), kMostShapes));
  }

  bool is_inverted() const { return edgefq::is_inverted(scale_.flow, ridged_); }

  std::vector<Print> prints(Size crop, double crop_period) const {
    if (shapes_.empty()) return {};
    Lobe largest = whole_lobe(scale_.flow, shapes_.front(), period_);
    std::vector<Lobe> tips;
    Point up = kUpright;
    if (!is_alone(largest))
      if (const auto round = ridged_lobes(kUpright, 1); !round.empty()) {
        up = heading(round);
        tips = fingertips(ridged_lobes(up, kFingerSqueeze), up);
      }
    if (tips.empty()) tips.push_back(std::move(largest));

    std::vector<Print> found;
    for (const Lobe& tip : tips) {
      const double range = tips.size() == 1 && scale_.period && is_page() ? kOwnPeriodRange : kPeriodRange;
      const auto period = measure_period(coarse_, patches_on(tip), period_ / range, period_ * range);
      const Pose pose{tip.centre() * period_, kUpright, period.value_or(period_) / crop_period, crop};
      Print print{{}, pose, outline(tip, tip.side / 2), {}, period ? period : scale_.period, tip.contrast(), 0};
      print.area = area(print.polygon) / std::pow(pose.step * crop_period, 2);
      if (tips.size() == 1) {
        // The networks see all of the image, so that they judge faint ridges outside the outline too.
        print.pose = turned_to_fit(pose, tip, print.polygon), print.shown = bounds();
      } else {
        print.pose.up = own_heading(tip, up), print.shown = outline(tip, kFringe);
      }
      print.gray = surroundings(print);
      found.push_back(std::move(print));
    }
    return found;
  }

 private:
  bool is_page() const { return scale_.gray.step * std::min(scale_.gray.pixels.height, scale_.gray.pixels.width) > kManyRidges * period_; }

  Polygon bounds() const {
    const Region& gray = scale_.gray;
    const Point low = gray.corner, high = low + Point{gray.pixels.width * gray.step - 1, gray.pixels.height * gray.step - 1};
    return {low, {high.x, low.y}, high, {low.x, high.y}};
  }

  // Most images hold one fingertip and nothing else, and need no parting.
  bool is_alone(const Lobe& largest) const {
    if (shapes_.size() > 1 && shapes_[1].area > kScrapShare * shapes_[0].area) return false;
    const Point axis = halved(largest.elongation());
    return largest.span(axis).length() < kLoneLength && largest.span({-axis.y, axis.x}).length() < kLoneWidth &&
           largest.span({1, 0}).length() < kLoneWidth && parted_at_seams(largest, kUpright).size() == 1;
  }

  Points patches_on(const Lobe& lobe) const {
    const Point centre = lobe.centre(), along = halved(lobe.elongation()), across{-along.y, along.x};
    const Point row = along * (0.675 * lobe.spread(along)), column = across * (0.81 * lobe.spread(across));
    Points patches;
    for (int y = -2; y <= 2; ++y)
      for (int x = -1; x <= 1; ++x) patches.push_back((centre + row * y + column * x) * period_);
    return patches;
  }

  // Writing has contrast and flow too, but no period.
  std::vector<Lobe> ridged_lobes(Point up, double squeeze) const {
    std::vector<Lobe> found;
    for (const Shape& shape : shapes_)
      for (Lobe& lobe : lobes(scale_.flow, shape, period_, up, squeeze))
        for (Lobe& finger : parted_at_seams(std::move(lobe), up)) found.push_back(std::move(finger));
    std::stable_sort(found.begin(), found.end(), [](const Lobe& a, const Lobe& b) { return a.radius > b.radius; });
    found.resize(std::min(found.size(), kMostLobes));
    const auto is_writing = [&](const Lobe& lobe) {
      return periods_around(coarse_, patches_on(lobe), period_ / kPeriodRange, period_ * kPeriodRange).size() < kLeastPatches;
    };
    found.erase(std::remove_if(found.begin(), found.end(), is_writing), found.end());
    return found;
  }

  Polygon outline(const Lobe& lobe, double margin) const {
    Points ends, grown;  // only the ends of each row of cells can be corners
    for (size_t i = 0; i < lobe.cells.size(); ++i) {
      const Point at = lobe.cells[i].at;
      if (i == 0 || i + 1 == lobe.cells.size() || lobe.cells[i - 1].at.y != at.y || lobe.cells[i + 1].at.y != at.y) ends.push_back(at);
    }
    for (Point corner : convex_hull(std::move(ends)))
      for (Point way : {Point{1, 0}, Point{0, 1}, Point{-1, 0}, Point{0, -1}}) grown.push_back((corner + way * margin) * period_);
    const Polygon hull = convex_hull(std::move(grown)), inside = intersection(hull, bounds());
    return inside.empty() ? hull : inside;
  }

  // A print that lies aslant or sideways would otherwise lose its ends, and score lower.
  static Pose turned_to_fit(const Pose& upright, const Lobe& tip, const Polygon& polygon) {
    const auto held = [&](const Pose& pose) { return area(intersection(polygon, to_frame(pose, corners(pose.shape)))); };
    Pose along = upright;
    along.up = halved(tip.elongation());
    return held(along) > kWorthTurning * held(upright) ? along : upright;
  }

  static Point own_heading(const Lobe& tip, Point hand) {
    const Point elongation = tip.elongation(), axis = halved(elongation);
    const double cosine = dot(axis, hand);
    return length(elongation) > kOval && std::abs(cosine) > kSplay ? axis * std::copysign(1.0, cosine) : hand;
  }

  // Enough for the crop at any turn, and no more of a page than that.
  Region surroundings(const Print& print) const {
    const Region& gray = scale_.gray;
    Points held = print.polygon;
    for (double sign : {-1, 1}) held.push_back(print.pose.centre + Point{sign, sign} * (kReach * print.period.value_or(period_)));
    Region part = reduced(gray.part(gray.box_around(held, kFringe * period_)), 1.1 * print.pose.step);
    if (part.pixels.owner == gray.pixels.owner && 2 * part.pixels.count() < gray.pixels.count()) part.pixels = part.pixels.copy();
    return part;
  }

  ScaledFlow scale_;
  double period_;
  Region coarse_;  // where periods are measured
  Bytes ridged_;
  std::vector<Shape> shapes_;  // the largest first
};

}  // namespace

std::vector<Print> find_prints(const Frame& frame, const Polygon& panel, double expected, Size crop, double crop_period) {
  const Box box = frame.plane.box_around(panel, 0);
  const double side = frame.plane.step * std::max(box.right - box.left, box.bottom - box.top);
  Region gray = without_bars(gray_around(frame, panel, 0, std::max(side / kLongestSide, 1.0)));
  const Survey survey(gray, expected);
  if (!survey.is_inverted()) return survey.prints(crop, crop_period);
  invert(gray.pixels);
  return Survey(gray, expected).prints(crop, crop_period);
}

}  // namespace edgefq
