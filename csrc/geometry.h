// Points, poses and convex polygons. Coordinates put pixel centres on integers.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace edgefq {

struct Point {
  double x = 0, y = 0;
};

inline Point operator+(Point a, Point b) { return {a.x + b.x, a.y + b.y}; }
inline Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }
inline Point operator*(Point a, double factor) { return {a.x * factor, a.y * factor}; }
inline double dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
inline double cross(Point a, Point b) { return a.x * b.y - a.y * b.x; }
inline double length(Point a) { return std::sqrt(dot(a, a)); }

// Limits a value to a range, as std::clamp does, but takes NaN to the lower end.
template <class T>
T bounded(T value, T low, T high) {
  value = value > low ? value : low;
  return value < high ? value : high;
}

using Points = std::vector<Point>;
using Polygon = Points;  // convex

struct Size {
  int height = 0, width = 0;
};

// An upright view of part of a frame.
struct Pose {
  Point centre;
  Point up;     // the unit direction in the frame that points up in the view
  double step;  // frame pixels per view pixel
  Size shape;

  Point right() const { return {-up.y, up.x}; }
  Point middle() const { return {(shape.width - 1) / 2.0, (shape.height - 1) / 2.0}; }

  Point to_frame(Point point) const {
    const Point offset = (point - middle()) * step;
    return centre + right() * offset.x - up * offset.y;
  }

  Point from_frame(Point point) const {
    const Point offset = (point - centre) * (1 / step);
    return middle() + Point{dot(offset, right()), -dot(offset, up)};
  }
};

// `grid` is a Pose or a Region.
template <class Grid>
Points to_frame(const Grid& grid, Points points) {
  for (Point& point : points) point = grid.to_frame(point);
  return points;
}

template <class Grid>
Points from_frame(const Grid& grid, Points points) {
  for (Point& point : points) point = grid.from_frame(point);
  return points;
}

// The centres of an image's corner pixels, clockwise on the screen from the top left.
Polygon corners(Size size);

// From the nearest edge of an image; negative outside it.
inline double distance_inside(Point point, Size size) {
  return std::min({point.x, point.y, size.width - 1 - point.x, size.height - 1 - point.y});
}

// Clockwise on the screen, with no three corners in line.
Polygon convex_hull(Points points);

// The part of a polygon that lies within a clockwise one.
Polygon intersection(Polygon polygon, const Polygon& window);

double area(const Polygon& polygon);

// Of a polygon that is not empty.
Point centroid(const Polygon& polygon);

}  // namespace edgefq
