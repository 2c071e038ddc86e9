#include "measures.h"

#include "dispatch.h"
#include "kernels.h"
#include "loops.h"
#include "masks.h"

namespace edgefq {
namespace {

constexpr int kOverexposed = 235;    // in the brightest channel; cameras compress highlights well before 255
constexpr Size kLightShape{40, 24};  // a view that is one finger wide
constexpr int kRays = 15;
constexpr double kWidestRay = 1.9;   // radians from the pointing direction, which misses the crease
constexpr double kBorder = 0.03;     // finger widths from the frame's edge that count as on it
constexpr double kEdgeStep = 0.005;  // finger widths between the samples of a profile across the outline
constexpr int kEdgeReach = 32, kEdgeSamples = 2 * kEdgeReach + 1;
constexpr int kFairGrade = 2;
constexpr int kInkSpacing = 3;  // pixels between a print's samples

struct Crossing {
  Point place, normal;
};

double local_quality_ratio(const Bytes& gray, const Bytes& mask) {
  Bytes grades({blocks_in(gray.height), blocks_in(gray.width)});
  block_quality(gray.data, gray.height, gray.width, grades.data);
  int fair = 0, count = 0;
  for (int y = kBlock / 2; y < mask.height; y += kBlock)
    for (int x = kBlock / 2; x < mask.width; x += kBlock) {
      const int inside = mask.row(y)[x];
      count += inside, fair += inside * (grades.row(y / kBlock)[x / kBlock] >= kFairGrade);
    }
  return double(fair) / std::max(count, 1);
}

Bytes contrast_of(const Bytes& planes) {
  Bytes contrast(planes.size());
  dispatch([&] { for_each_x(int(contrast.count()), [from = planes.data, to = contrast.data](ptrdiff_t i) { to[i] = uint8_t(load<uint16_t>(from + 2 * i)); }); });
  return contrast;
}

// The brightness and the glare.
std::pair<double, double> light(const Frame& frame, const Tip& tip) {
  const Pose pose{tip.centre, tip.up, tip.width / kLightShape.width, kLightShape};
  const Words rgba = rgba_view(frame, pose);
  const Bytes mask = fill(pose, tip.polygon);
  int sum = 0, overexposed = 0, count = 0;
  dispatch([&] {
    for (int i = 0; i < kLightShape.height * kLightShape.width; ++i) {
      const uint32_t word = rgba.data[i];
      const int brightest = mask.data[i] * std::max({channel(word, 0), channel(word, 1), channel(word, 2)});
      sum += brightest, overexposed += brightest >= kOverexposed, count += mask.data[i];
    }
  });
  count = std::max(count, 1);
  return {sum / 255.0 / count, double(overexposed) / count};
}

// Where rays from the centre cross the outline.
std::vector<Crossing> crossings(const Tip& tip) {
  std::vector<std::pair<Point, double>> sides;  // the normal, and one over the distance along it
  for (size_t i = 0; i < tip.polygon.size(); ++i) {
    const Point start = tip.polygon[i], side = tip.polygon[(i + 1) % tip.polygon.size()] - start;
    const Point normal = Point{side.y, -side.x} * (1 / (length(side) + 1e-9));
    const double distance = dot(normal, start - tip.centre);
    sides.emplace_back(normal, 1 / (std::abs(distance) < 1e-6 ? 1e-6 : distance));
  }
  std::vector<Crossing> found;
  const double pointing = std::atan2(tip.up.y, tip.up.x);
  for (int k = 0; k < kRays; ++k) {
    const double angle = pointing + kWidestRay * (2.0 * k / (kRays - 1) - 1);
    const Point ray{std::cos(angle), std::sin(angle)};
    double closest = 1e-9;
    Point nearest;
    for (const auto& [normal, closeness] : sides)
      if (dot(ray, normal) * closeness > closest) closest = dot(ray, normal) * closeness, nearest = normal;
    found.push_back({tip.centre + ray * (1 / closest), nearest});
  }
  return found;
}

// A step's height over its steepest slope: the median among the higher two thirds of the steps.
std::optional<double> edge_blur(const Frame& frame, const std::vector<Crossing>& edge, double width) {
  if (edge.size() < 3) return {};
  Points points(edge.size() * kEdgeSamples);
  for (size_t i = 0; i < edge.size(); ++i)
    for (int k = 0; k < kEdgeSamples; ++k)
      points[i * kEdgeSamples + k] = edge[i].place + edge[i].normal * (width * kEdgeStep * (k - kEdgeReach));
  const Bytes profiles = gray_at(frame, points, width * kEdgeStep);

  struct Step {
    int height;
    double width;
  };
  std::vector<Step> steps;
  for (size_t i = 0; i < edge.size(); ++i) {
    const uint8_t* levels = profiles.data + i * kEdgeSamples;
    uint8_t low = 255, high = 0;
    int rise = 0;
    for (int k = 0; k < kEdgeSamples; ++k) low = std::min(low, levels[k]), high = std::max(high, levels[k]);
    for (int k = 2; k < kEdgeSamples; ++k) rise = std::max(rise, std::abs(levels[k] - levels[k - 2]));
    steps.push_back({high - low, (high - low) / (rise / (2 * kEdgeStep) + 1e-6)});
  }
  std::stable_sort(steps.begin(), steps.end(), [](Step a, Step b) { return a.height < b.height; });
  const auto clearest = steps.begin() + steps.size() / 3, median = clearest + (steps.end() - clearest) / 2;
  std::nth_element(clearest, median, steps.end(), [](Step a, Step b) { return a.width < b.width; });
  return median->width;
}

}  // namespace

Measures measure_tip(const Frame& frame, const Tip& tip, const Bytes& planes, const Bytes& mask) {
  const double border = kBorder * tip.width;
  std::vector<Crossing> in_view;
  for (const Crossing& crossing : crossings(tip))
    if (distance_inside(crossing.place, frame.size) >= border) in_view.push_back(crossing);
  // Skin has far less contrast than ink, so its blocks are graded after normalisation.
  const double ratio = local_quality_ratio(contrast_of(planes), mask);
  const auto [brightness, glare] = light(frame, tip);
  return {brightness, ratio, glare, edge_blur(frame, in_view, tip.width), double(kRays - in_view.size()) / kRays};
}

Measures measure_print(const Bytes& gray, const Bytes& mask) {
  Bytes sampled({1, gray.width});
  for (int x = 0; x < gray.width; ++x) sampled.data[x] = x % kInkSpacing ? 0 : 255;
  uint8_t paper = 0, darkest = 255;
  double sum = 0, count = 0;
  dispatch([&] {
    for (int y = 0; y < gray.height; y += kInkSpacing) {
      const uint8_t *levels = gray.row(y), *inside = mask.row(y), *taken = sampled.data;
      uint8_t high = paper, low = darkest;
      uint32_t row_sum = 0, row_count = 0;
      for (int x = 0, width = gray.width; x < width; ++x) {
        const uint8_t counts = taken[x] & -inside[x];
        high = std::max<uint8_t>(high, levels[x] & taken[x]), low = std::min<uint8_t>(low, levels[x] | ~counts);
        row_sum += levels[x] & counts, row_count += counts & 1;
      }
      paper = high, darkest = low, sum += row_sum, count += row_count;
    }
  });
  const double mean = count ? sum / count : paper;
  Measures measures{mean / 255, local_quality_ratio(gray, mask)};
  measures.ink = (paper - mean) / std::max(paper - std::min<int>(darkest, paper / 2), 1);
  return measures;
}

}  // namespace edgefq
