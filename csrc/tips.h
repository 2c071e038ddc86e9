// From the finder's maps to the outline of each fingertip.
#pragma once

#include "frame.h"

namespace edgefq {

// Where a fingertip is in a photo.
struct Tip {
  Polygon polygon;
  Point centre, up;
  double width;
};

// These depend on the finder's weights. docs/formats.md describes them.
struct TracingLevels {
  double least_confidence, least_spine_area, crease_margin, hint_odds, small_finger;
};

// The finder's outputs for a frame's thumbnail, and so transposed where that is.
struct FinderMaps {
  Image<float> hand, tip, spine;       // log-odds, at half the thumbnail's size
  Image<float> up_x, up_y, log_width;  // at half of that again; widths are in the thumbnail's pixels
  double scale;                        // thumbnail pixels per frame pixel
  TracingLevels levels;
};

// From left to right, as seen with the fingers pointing up.
std::vector<Tip> trace_tips(const Frame& frame, const FinderMaps& maps);

// Where fingertips may be, and the margin to leave around them, if they are small enough for a closer look.
std::optional<std::pair<Points, double>> small_tips(Size frame, const FinderMaps& maps);

}  // namespace edgefq
