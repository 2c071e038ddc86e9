// An upright 8-bit image, in the layout it came in. Only what is cut out of it gets converted.
#pragma once

#include <functional>
#include <optional>

#include "sampling.h"

namespace edgefq {

enum class Layout { gray, rgb, bgr, rgba, bgra, nv12, nv21, yuyv, uyvy };

// Coordinates are the input's own pixels, however finely it has been decoded.
struct Frame {
  Region plane;
  Size size;
  Layout layout = Layout::gray;
  std::optional<Region> chroma = {};      // of the YUV layouts
  std::function<Region(int)> finer = {};  // decodes a reduced JPEG's grey at a smaller step
};

// New grey pixels around some points, halved as often as `coarsest_step` allows.
Region gray_around(const Frame& frame, const Points& points, double margin, double coarsest_step);

// One row, with the grey level at each of some points that are about `spacing` apart.
Bytes gray_at(const Frame& frame, const Points& points, double spacing);

// These give red, green, blue and 255 in each word.
Words rgba_view(const Frame& frame, const Pose& pose);
Words rgba_resized(const Frame& frame, Size size);

inline int32_t brightness(uint32_t rgba) { return channel(rgba, 0) + channel(rgba, 1) + channel(rgba, 2); }

}  // namespace edgefq
