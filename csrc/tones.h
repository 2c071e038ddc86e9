// A glance at a frame's tones, which tells ink on paper from most photos for far less than the finder costs.
#pragma once

#include "frame.h"

namespace edgefq {

struct Tones {
  // The share of the darkened places that are smooth. Ink darkens paper in lines, and light darkens skin evenly.
  double shading;
  double extremes;  // the share of the pixels that are nearly black or nearly white
};

Tones tones(const Frame& frame);

bool is_colourless(const Frame& frame);

}  // namespace edgefq
