// The values between the layers of a quantised network.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <vector>

namespace edgefq {

// A vector load that straddles two cache lines costs two.
template <class T>
struct LineAllocator {
  using value_type = T;
  static constexpr std::align_val_t kLine{64};

  LineAllocator() = default;
  template <class Other>
  LineAllocator(const LineAllocator<Other>&) {}
  T* allocate(size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), kLine)); }
  void deallocate(T* values, size_t) { ::operator delete(values, kLine); }
  bool operator==(const LineAllocator&) const { return true; }
  bool operator!=(const LineAllocator&) const { return false; }
};

template <class T>
using Aligned = std::vector<T, LineAllocator<T>>;

struct Extent {
  int height, width, channels;

  bool operator==(const Extent& other) const { return height == other.height && width == other.width && channels == other.channels; }
  size_t count() const { return size_t(height) * width * channels; }
};

// Eight-bit levels less their zero point, channels last. Zeros surround them, so no loop tests for an edge.
class Activations {
 public:
  static constexpr int kMargin = 2, kTile = 4;  // the margin lies around whole tiles

  explicit Activations(Extent extent)
      : extent(extent), stride(ptrdiff_t(padded(extent.width)) * extent.channels), values_(stride * padded(extent.height)) {}

  int16_t* at(int y, int x) { return values_.data() + offset(y, x); }
  const int16_t* at(int y, int x) const { return values_.data() + offset(y, x); }
  static int tiles(int side) { return (side + kTile - 1) / kTile; }

  const Extent extent;
  const ptrdiff_t stride;

 private:
  static int padded(int side) { return tiles(side) * kTile + 2 * kMargin; }
  ptrdiff_t offset(int y, int x) const { return (y + kMargin) * stride + (x + kMargin) * extent.channels; }

  Aligned<int16_t> values_;
};

// The nearest integer within the bounds, with ties to even, as ONNX rounds. NaN gives the lower bound.
inline int16_t nearest_level(float value, float lowest, float highest) {
  constexpr float kNoFraction = 3 << 22;
  value = value > lowest ? value : lowest;
  value = value < highest ? value : highest;
  return int16_t(int(value + kNoFraction - kNoFraction));
}

}  // namespace edgefq
