// Images, and where in a frame they lie.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "geometry.h"

namespace edgefq {

struct Box {
  int left, top, right, bottom;  // the last two lie just outside
};

// Rows of packed pixels, never empty. Copies share their pixels.
template <class T>
struct Image {
  T* data = nullptr;
  int height = 0, width = 0, channels = 1;
  ptrdiff_t stride = 0;        // values from one row to the next; all rows span under 2^31
  std::shared_ptr<T[]> owner;  // null for a view of the caller's memory

  Image() = default;

  // New and contiguous, with its values unset.
  explicit Image(Size size, int channels = 1)
      : height(size.height), width(size.width), channels(channels), stride(ptrdiff_t(width) * channels),
        owner(new T[count()]) {
    data = owner.get();
  }

  Size size() const { return {height, width}; }
  size_t count() const { return size_t(height) * width * channels; }
  T* row(int y) { return data + y * stride; }
  const T* row(int y) const { return data + y * stride; }

  Image part(Box box) const {
    Image result = *this;
    result.data += box.top * stride + box.left * channels;
    result.height = box.bottom - box.top, result.width = box.right - box.left;
    return result;
  }

  Image copy() const {
    Image result(size(), channels);
    for (int y = 0; y < height; ++y) std::copy_n(row(y), result.stride, result.row(y));
    return result;
  }

  Image contiguous() const { return stride == width * channels ? *this : copy(); }
};

using Bytes = Image<uint8_t>;

// Pixels that cover part of a frame, perhaps at a lower resolution.
template <class T>
struct RegionOf {
  Image<T> pixels;
  Point corner = {};  // the frame's pixel in the top left corner
  double step = 1;    // frame pixels per pixel of the region

  Point from_frame(Point point) const { return (point - corner + Point{0.5, 0.5}) * (1 / step) - Point{0.5, 0.5}; }
  Point to_frame(Point point) const { return (point + Point{0.5, 0.5}) * step - Point{0.5, 0.5} + corner; }

  // The pixels that hold some points of the frame; never empty.
  Box box_around(const Points& points, double margin) const {
    Point low = points.front(), high = low;
    for (Point point : points) {
      low = {std::min(low.x, point.x), std::min(low.y, point.y)};
      high = {std::max(high.x, point.x), std::max(high.y, point.y)};
    }
    low = from_frame(low - Point{margin, margin}), high = from_frame(high + Point{margin, margin});
    const int left = int(bounded<double>(low.x, 0, pixels.width - 1));
    const int top = int(bounded<double>(low.y, 0, pixels.height - 1));
    return {left, top, int(bounded<double>(std::ceil(high.x + 1), left + 1, pixels.width)),
            int(bounded<double>(std::ceil(high.y + 1), top + 1, pixels.height))};
  }

  RegionOf part(Box box) const {
    return {pixels.part(box), corner + Point{double(box.left), double(box.top)} * step, step};
  }
};

using Region = RegionOf<uint8_t>;

}  // namespace edgefq
