// Masks hold 0 or 1 in each byte.
#pragma once

#include "image.h"

namespace edgefq {

// The view's mask of a polygon in the frame, with the pixels that its outline runs through.
Bytes fill(const Pose& pose, const Polygon& polygon);

// Over a square of 2 * radius + 1 pixels. What lies past the edges has no effect.
Bytes eroded(const Bytes& mask, int radius);
Bytes dilated(const Bytes& mask, int radius);

// Without the parts that such a square does not fit in.
inline Bytes opened(const Bytes& mask, int radius) { return dilated(eroded(mask, radius), radius); }

struct Run {
  int y, left, right;  // `right` lies just outside
};

// From the top down.
std::vector<Run> runs_of(const Bytes& mask);

// A connected set of a mask's pixels.
struct Shape {
  std::vector<Run> runs;  // from the top down
  int area = 0;

  Polygon outline() const;  // the convex hull of its pixels' centres
};

enum class Touching { sides, corners };

// The largest first.
std::vector<Shape> shapes(const Bytes& mask, Touching touching);

}  // namespace edgefq
