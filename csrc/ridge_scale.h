// The scale of an image's ridges, wherever they lie in it and at whatever resolution it was scanned.
#pragma once

#include <optional>

#include "ridge_flow.h"

namespace edgefq {

constexpr double kManyRidges = 80;  // across an image; more than a lone print has

struct ScaledFlow {
  std::optional<double> period;  // in the frame's pixels, if the ridges show one
  Region gray;                   // the image, enlarged if its ridges are very fine
  FlowMap flow;                  // with cells about a period wide
  Clearest clearest;
};

// Ridges that show no period are taken to have the `expected` one.
ScaledFlow find_ridge_scale(const Region& gray, double expected);

}  // namespace edgefq
