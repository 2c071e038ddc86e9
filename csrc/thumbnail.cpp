#include "thumbnail.h"

#include "loops.h"

namespace edgefq {

Bytes thumbnail(const Frame& frame, double scale, Size shape) {
  const bool transposed = is_transposed(frame.size);
  const auto scaled = [=](int side, int most) { return int(bounded<double>(std::nearbyint(side * scale), 1, most)); };
  const Words small = rgba_resized(frame, {scaled(frame.size.height, transposed ? shape.width : shape.height),
                                           scaled(frame.size.width, transposed ? shape.height : shape.width)});
  const int rows = transposed ? small.width : small.height, columns = transposed ? small.height : small.width;
  Bytes canvas(shape, 4);
  for (int y = 0; y < shape.height; ++y) {
    uint8_t* row = canvas.row(y);
    const int filled = y < rows ? columns : 0;
    if (filled && transposed) {
      const uint32_t* column = small.data + y;
#pragma GCC unroll 4
      for (int x = 0; x < filled; ++x) store(row + 4 * x, column[x * rows]);
    } else if (filled) {
      std::memcpy(row, small.row(y), 4 * filled);
    }
    std::fill(row + 4 * filled, row + canvas.stride, 0);
  }
  return canvas;
}

}  // namespace edgefq
