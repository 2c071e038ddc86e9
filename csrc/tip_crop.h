// The scale and place at which to crop a fingertip in a photo.
#pragma once

#include "tips.h"

namespace edgefq {

// A fingertip is about 18 mm wide and its ridges 0.45 mm apart.
constexpr int kRidgesAcrossAFinger = 40;

struct PlacedCrop {
  Region gray;  // around the finger, smoothed for the pose's step
  Pose pose;
  std::optional<double> ridge_period;  // in the frame's pixels
};

// The crop has the given shape, and its ridges are about `standard_period` pixels apart.
PlacedCrop place_tip_crop(const Frame& frame, const Tip& tip, Size shape, double standard_period);

}  // namespace edgefq
