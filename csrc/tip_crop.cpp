#include "tip_crop.h"

#include "crop.h"
#include "filters.h"

namespace edgefq {
namespace {

constexpr double kMargin = 0.2;           // finger widths around the outline
constexpr double kPatchSpread = 0.2;      // finger widths
constexpr double kLeastPeriod = 5.5;      // pixels; a region is halved only while its ridges stay this far apart
constexpr double kEndToCentre = 0.6;      // of the crop's height
constexpr double kHarmlessShrinking = 1.1;
constexpr double kSmoothing = 0.8;

Points patch_centres(const Tip& tip) {
  Points grid;
  for (double x : {-0.9, 0.0, 0.9})
    for (double y : {-1.5, -0.75, 0.0, 0.75, 1.5}) grid.push_back({x, y});
  return to_frame(Pose{tip.centre, tip.up, kPatchSpread * tip.width, {1, 1}}, grid);
}

}  // namespace

PlacedCrop place_tip_crop(const Frame& frame, const Tip& tip, Size shape, double standard_period) {
  const double expected = tip.width / kRidgesAcrossAFinger;
  Region gray = gray_around(frame, tip.polygon, kMargin * tip.width, expected / kLeastPeriod);
  const auto period = measure_period(gray, patch_centres(tip), expected / 1.6, expected * 1.4);
  const double step = steadied_period(period, expected) / standard_period;

  // A long tip does not fit. Its core is nearer the end than the crease, so the crop moves there.
  double excess = 0;
  for (Point corner : tip.polygon) excess = std::max(excess, dot(corner - tip.centre, tip.up) - kEndToCentre * shape.height * step);

  // Without smoothing, pores and glints would alias into false ridges.
  if (const double shrinking = step / gray.step; shrinking > kHarmlessShrinking)
    gray.pixels = blurred(gray.pixels, kSmoothing * std::sqrt(shrinking * shrinking - 1));
  return {gray, {tip.centre + tip.up * excess, tip.up, step, shape}, period};
}

}  // namespace edgefq
