#include "geometry.h"

#include <algorithm>

namespace edgefq {
namespace {

constexpr double kNoArea = 1e-6;  // square pixels; rounding leaves this much between points in line

}  // namespace

Polygon corners(Size size) {
  const double right = size.width - 1, bottom = size.height - 1;
  return {{0, 0}, {right, 0}, {right, bottom}, {0, bottom}};
}

// Andrew's monotone chain.
Polygon convex_hull(Points points) {
  if (points.size() < 2) return points;
  std::sort(points.begin(), points.end(), [](Point a, Point b) { return a.y < b.y || (a.y == b.y && a.x < b.x); });
  Polygon hull;
  hull.reserve(points.size() + 1);
  for (int side = 0; side < 2; ++side) {
    const size_t start = hull.size();
    for (Point point : points) {
      while (hull.size() >= start + 2 && cross(hull.back() - hull.end()[-2], point - hull.back()) <= kNoArea)
        hull.pop_back();
      hull.push_back(point);
    }
    hull.pop_back();
    std::reverse(points.begin(), points.end());
  }
  return hull;
}

// Sutherland and Hodgman's clipping, by one side of the window at a time.
Polygon intersection(Polygon polygon, const Polygon& window) {
  Polygon kept;
  for (size_t side = 0; side < window.size() && !polygon.empty(); ++side) {
    const Point start = window[side], along = window[(side + 1) % window.size()] - start;
    Point previous = polygon.back();
    kept.clear();
    for (Point point : polygon) {
      const double before = cross(along, previous - start), now = cross(along, point - start);
      if (before * now < 0) kept.push_back(previous + (point - previous) * (before / (before - now)));
      if (now >= 0) kept.push_back(point);
      previous = point;
    }
    polygon.swap(kept);
  }
  return polygon;
}

double area(const Polygon& polygon) {
  double twice = 0;
  for (size_t i = 2; i < polygon.size(); ++i) twice += cross(polygon[i - 1] - polygon[0], polygon[i] - polygon[0]);
  return std::abs(twice) / 2;
}

Point centroid(const Polygon& polygon) {
  Point moment;
  double weight = 0;
  for (size_t i = 2; i < polygon.size(); ++i) {
    const Point a = polygon[i - 1] - polygon[0], b = polygon[i] - polygon[0];
    moment = moment + (a + b) * cross(a, b), weight += cross(a, b);
  }
  if (std::abs(weight) > kNoArea) return polygon[0] + moment * (1 / (3 * weight));
  Point sum;
  for (Point point : polygon) sum = sum + point;
  return sum * (1.0 / double(polygon.size()));
}

}  // namespace edgefq
