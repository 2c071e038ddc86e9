#include "following.h"

#include "dispatch.h"
#include "loops.h"
#include "masks.h"
#include "thumbnail.h"

namespace edgefq {
namespace {

constexpr int kNoise = 4, kNoiseShift = 5;  // levels, and a 32nd of the brightness on top
constexpr int kMostNewValues = 48;          // 16 pixels; the smallest finger that can be scored has more
constexpr Size kViewShape{48, 24};
constexpr double kViewFinger = 16;  // a finger's width in that view, at most
constexpr int kIterations = 3;
constexpr double kFurthestShift = 1.5;  // thumbnail pixels
constexpr double kWorstFit = 0.35;      // view pixels of shift that would leave as much difference
constexpr double kLeastRoundness = 0.02;  // of the gradients; a straight edge, at 0, hides a shift along it

// Counts the values that nothing within a pixel had before, which movement by under a pixel cannot explain.
int new_values(const Bytes& before, const Bytes& now) {
  int total = 0;
  dispatch([&] {
    for (int y = 0; y < now.height; ++y) {
      const uint8_t* rows[] = {before.row(std::max(y - 1, 0)), before.row(y), before.row(std::min(y + 1, now.height - 1))};
      const uint8_t* values = now.row(y);
      int count = 0;
      for (int i = 4, end = 4 * (now.width - 1); i < end; ++i) {
        uint8_t low = 255, high = 0;
#pragma GCC unroll 9
        for (int k = 0; k < 9; ++k) {
          const uint8_t value = rows[k / 3][i + 4 * (k % 3 - 1)];
          low = std::min(low, value), high = std::max(high, value);
        }
        const uint8_t value = values[i], excess = std::max(value, high) - high + low - std::min(value, low);
        count += excess > uint8_t(kNoise + (value >> kNoiseShift));
      }
      total += count;
    }
  });
  return total;
}

Image<float> brightness_view(const Region& thumbnail, const Pose& pose) {
  const Words words = view_words(thumbnail, pose);
  Image<float> levels(pose.shape);
  for (size_t i = 0; i < levels.count(); ++i) levels.data[i] = float(brightness(words.data[i]));
  return levels;
}

// Lucas and Kanade's method, over the tip and its outline.
std::optional<Point> shift_of(const Tip& tip, const Region& before, const Region& now, Size frame) {
  Polygon outline = tip.polygon;
  for (Point& corner : outline) corner = turned(corner, frame);
  const Pose start{turned(tip.centre, frame), turned(tip.up, frame), std::max(tip.width / kViewFinger, before.step), kViewShape};
  const Image<float> expected = brightness_view(before, start);
  const Bytes inside = dilated(fill(start, outline), 1).part({1, 1, kViewShape.width - 1, kViewShape.height - 1});
  const std::vector<Run> runs = runs_of(inside);

  Pose pose = start;
  for (int iteration = 1;; ++iteration) {
    const Image<float> seen = brightness_view(now, pose);
    double xx = 0, xy = 0, yy = 0, misfit = 0;
    Point pull;
    for (const Run& run : runs)
      for (int x = run.left + 1, y = run.y + 1; x <= run.right; ++x) {
        const float* at = expected.row(y) + x;
        const Point slope = Point{at[1] - at[-1], at[expected.stride] - at[-expected.stride]} * 0.5;
        const double difference = *at - seen.row(y)[x];
        xx += slope.x * slope.x, xy += slope.x * slope.y, yy += slope.y * slope.y;
        pull = pull + slope * difference, misfit += difference * difference;
      }
    const double determinant = xx * yy - xy * xy, energy = xx + yy;
    if (determinant <= kLeastRoundness * energy * energy) return {};
    pose.centre = pose.to_frame(pose.middle() + Point{yy * pull.x - xy * pull.y, xx * pull.y - xy * pull.x} * (1 / determinant));
    const Point shift = pose.centre - start.centre;
    if (length(shift) > kFurthestShift * before.step) return {};
    if (iteration == kIterations) return misfit < kWorstFit * kWorstFit * energy ? std::optional(turned(shift, frame)) : std::nullopt;
  }
}

}  // namespace

std::vector<Tip> follow_tips(const std::vector<Tip>& tips, const Bytes& before, const Bytes& now, Size frame, double scale) {
  if (new_values(before, now) > kMostNewValues) return {};
  // An outline that the frame's edge cuts changes its shape as it moves.
  const auto is_clear = [=](Point point) { return distance_inside(point, frame) >= 1; };
  std::vector<Tip> moved = tips;
  for (Tip& tip : moved) {
    const auto shift = shift_of(tip, {before, {}, 1 / scale}, {now, {}, 1 / scale}, frame);
    if (!shift) return {};
    tip.centre = tip.centre + *shift;
    for (Point& corner : tip.polygon) {
      if (!is_clear(corner) || !is_clear(corner + *shift)) return {};
      corner = corner + *shift;
    }
  }
  return moved;
}

}  // namespace edgefq
