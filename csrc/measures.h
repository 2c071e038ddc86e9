// Light, focus and framing. `Measures` in edgefq/results.py describes each value.
#pragma once

#include "tips.h"

namespace edgefq {

struct Measures {
  double brightness, local_quality_ratio;
  std::optional<double> glare = {}, edge_blur = {}, cut_off = {}, ink = {};
};

// The images are a crop's: all of one size, and contiguous but for the mask.
Measures measure_tip(const Frame& frame, const Tip& tip, const Bytes& planes, const Bytes& mask);
Measures measure_print(const Bytes& gray, const Bytes& mask);

}  // namespace edgefq
