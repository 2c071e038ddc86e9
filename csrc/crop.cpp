#include "crop.h"

#include <numeric>

#include "filters.h"
#include "kernels.h"
#include "masks.h"
#include "sampling.h"

namespace edgefq {
namespace {

constexpr size_t kLeastPatches = 3;
constexpr double kCoarsestSure = 9;  // pixels; a patch holds too few coarser ridges for their peak to stand out

bool is_same(const Polygon& a, const Polygon& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [](Point p, Point q) { return p.x == q.x && p.y == q.y; });
}

// The mean of the middle half of the patches' periods.
std::optional<double> typical_period(const Region& gray, const Points& centres, double low, double high) {
  std::vector<double> periods = periods_around(gray, centres, low, high);
  if (periods.size() < kLeastPatches) return {};
  std::sort(periods.begin(), periods.end());
  const size_t trim = periods.size() / 4;
  return std::accumulate(periods.begin() + trim, periods.end() - trim, 0.0) / double(periods.size() - 2 * trim);
}

}  // namespace

CropPixels crop_pixels(const Region& gray, const Pose& pose, const Polygon& polygon, const Polygon& shown) {
  CropPixels crop{view(gray, pose), fill(pose, polygon), Bytes(pose.shape, 2)};
  const Bytes seen = is_same(polygon, shown) ? crop.mask : fill(pose, shown);
  ridge_planes(crop.gray.data, seen.data, pose.shape.height, pose.shape.width, crop.planes.data);
  return crop;
}

std::vector<double> periods_around(const Region& gray, const Points& centres, double low, double high) {
  const Bytes& pixels = gray.pixels;
  if (std::min(pixels.height, pixels.width) < kPatchSide) return {};
  const int count = std::min(int(centres.size()), kMostPatches);
  int32_t starts[2 * kMostPatches];
  for (int i = 0; i < count; ++i) {
    const Point centre = gray.from_frame(centres[i]);
    starts[2 * i] = int32_t(bounded<double>(centre.x - kPatchSide / 2, 0, pixels.width - kPatchSide));
    starts[2 * i + 1] = int32_t(bounded<double>(centre.y - kPatchSide / 2, 0, pixels.height - kPatchSide));
  }
  std::vector<float> periods(count);
  patch_periods(pixels.data, pixels.stride, starts, count, float(low / gray.step), float(high / gray.step), periods.data());
  std::vector<double> shown;
  for (float period : periods)
    if (period > 0) shown.push_back(period * gray.step);
  return shown;
}

std::optional<double> measure_period(const Region& gray, const Points& centres, double low, double high) {
  const std::optional<double> period = typical_period(gray, centres, low, high);
  const double sure = kCoarsestSure * gray.step;
  if (high > 1.5 * sure && (!period || *period > 1.2 * sure) && can_halve(gray, 2 * gray.step))
    if (const auto coarse = measure_period(reduced(gray, 2 * gray.step), centres, std::max(low, sure), high)) return coarse;
  return period;
}

}  // namespace edgefq
