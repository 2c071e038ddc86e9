// A finger, upright and at the standard ridge period.
#pragma once

#include <optional>

#include "image.h"

namespace edgefq {

struct CropPixels {
  Bytes gray, mask;
  Bytes planes;  // the networks' input
};

// `polygon` is the finger's outline, and `shown` the outline of what the networks see.
CropPixels crop_pixels(const Region& gray, const Pose& pose, const Polygon& polygon, const Polygon& shown);

// The distance between ridges around each of up to 16 points that shows one from `low` to `high`.
std::vector<double> periods_around(const Region& gray, const Points& centres, double low, double high);

// The typical distance between ridges around up to 16 points, if one shows from `low` to `high`.
// It stands in for a dpi. All are in the frame's pixels.
std::optional<double> measure_period(const Region& gray, const Points& centres, double low, double high);

// Each capture of a finger measures another period, so the one that its width or dpi implies steadies it.
inline double steadied_period(std::optional<double> measured, double expected) {
  return std::sqrt(measured.value_or(expected) * expected);
}

}  // namespace edgefq
