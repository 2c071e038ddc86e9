// The contact prints in a frame: one on a sensor, a slap's fingers, or those on a page.
#pragma once

#include <optional>

#include "frame.h"

namespace edgefq {

struct Print {
  Region gray;  // around the print, with dark ridges on a light ground
  Pose pose;
  Polygon polygon;
  Polygon shown;                 // the outline of what the networks see
  std::optional<double> period;  // none where no ridges could be measured
  double contrast;               // the ridges' amplitude over their grey level
  double area;                   // in squared periods
};

// From left to right, as seen with the fingers pointing up, within the corners of `panel`. Each pose has the
// shape of `crop` and brings the ridges to `crop_period`; ridges that show no period are taken to have `expected`.
std::vector<Print> find_prints(const Frame& frame, const Polygon& panel, double expected, Size crop, double crop_period);

}  // namespace edgefq
