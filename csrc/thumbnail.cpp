#include "thumbnail.h"

#include "loops.h"

namespace edgefq {

Bytes thumbnail(const Frame& frame, double scale, Size shape) {
  const bool transposed = is_transposed(frame.size);
  const auto scaled = [=](int side, int most) { return int(bounded<double>(std::nearbyint(side * scale), 1, most)); };
  const Words small = rgba_resized(frame, {scaled(frame.size.height, transposed ? shape.width : shape.height),
                                           scaled(frame.size.width, transposed ? shape.height : shape.width)});
  Bytes canvas(shape, 4);
  std::fill_n(canvas.data, canvas.count(), 0);
  if (!transposed) {
    for (int y = 0; y < small.height; ++y) std::memcpy(canvas.row(y), small.row(y), 4 * small.width);
    return canvas;
  }
  constexpr int kBand = 16;  // rows that are read side by side, which fill one cache line of each row written
  for (int top = 0; top < small.height; top += kBand) {
    const int rows = std::min(kBand, small.height - top), width = small.width;
    for (int x = 0; x < width; ++x) {
      const uint32_t* column = small.row(top) + x;
      uint8_t* row = canvas.row(x) + 4 * top;
#pragma GCC unroll 16
      for (int y = 0; y < rows; ++y) store(row + 4 * y, column[y * width]);
    }
  }
  return canvas;
}

}  // namespace edgefq
