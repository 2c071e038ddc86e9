// A glance at a frame's tones, which tells ink on paper from most photos for far less than the finder costs.
#pragma once

#include "frame.h"

namespace edgefq {

struct Tones {
  // The share of the darkened places that are smooth. Ink darkens paper in lines, and light darkens skin evenly.
  double shading;
  double extremes;  // the share of the pixels that are nearly black or nearly white
  double blank;     // the share of the places that are bare paper or a black bar, without even a camera's noise
};

Tones tones(const Frame& frame);

// In grey levels: how far the colours lie from grey, from shades of the lightest, and from its blends with the darkest.
struct Tints {
  int from_grey, from_lightest, from_blend;
};

Tints tints(const Frame& frame);

}  // namespace edgefq
