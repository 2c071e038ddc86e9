// Each run of samples takes three passes: places, a scalar gather of neighbours, and blending.
// The first and last vectorise, and plain loads beat the gather instructions of most processors.
#include "sampling.h"

#include <utility>

#include "dispatch.h"
#include "loops.h"

namespace edgefq {
namespace {

constexpr int kRun = 256;

// Where each sample's top left neighbour is, and how far past it the sample lies.
struct Taps {
  alignas(64) int32_t offset[kRun];
  alignas(64) float across[kRun], down[kRun];
  int count = 0;
};

// At least 2 x 2, so that every sample has four neighbours.
template <class T>
Image<T> with_neighbours(const Image<T>& image) {
  if (image.height > 1 && image.width > 1) return image;
  Image<T> grown({std::max(image.height, 2), std::max(image.width, 2)}, image.channels);
  for (int y = 0; y < grown.height; ++y)
    for (int i = 0; i < grown.stride; ++i) grown.row(y)[i] = image.row(y % image.height)[i % (image.width * image.channels)];
  return grown;
}

// Adds `count` taps, of which the i-th is at `x_of(i)`, `y_of(i)`.
template <class T, class X, class Y>
void locate(const Image<T>& image, int count, X x_of, Y y_of, Taps& taps) {
  const int start = std::exchange(taps.count, taps.count + count);
  const int width = image.width, height = image.height, stride = int(image.stride), channels = image.channels;
  for_each_x<16>(count, [=, &taps](ptrdiff_t i) {
    const float x = bounded(x_of(int(i)), 0.0f, float(width - 1)), y = bounded(y_of(int(i)), 0.0f, float(height - 1));
    const int column = std::min(int(x), width - 2), row = std::min(int(y), height - 2);
    taps.offset[start + i] = row * stride + column * channels;
    taps.across[start + i] = x - float(column), taps.down[start + i] = y - float(row);
  });
}

inline float blend(float a, float b, float share) { return a + (b - a) * share; }

// Four channels at once, two in each product.
inline uint32_t blend(uint32_t a, uint32_t b, float share) {
  constexpr uint32_t kEven = 0x00ff00ff, kHalves = 0x00800080;
  const uint32_t of_b = uint32_t(int32_t(share * 256 + 0.5f)), of_a = 256 - of_b;
  const uint32_t even = (a & kEven) * of_a + (b & kEven) * of_b + kHalves;
  const uint32_t odd = (a >> 8 & kEven) * of_a + (b >> 8 & kEven) * of_b + kHalves;
  return (even >> 8 & kEven) | (odd & ~kEven);
}

// Each sample's blend of the pixel at its offset and the one to the right.
template <int Channels>
void blend_across(const uint8_t* data, const Taps& taps, uint32_t* out) {
  const int count = taps.count;
  alignas(64) uint32_t left[kRun], right[kRun];
#pragma GCC unroll 4
  for (int i = 0; i < count; ++i) {
    const uint8_t* pair = data + taps.offset[i];
    left[i] = Channels == 1 ? load<uint16_t>(pair) : load<uint32_t>(pair);
    if (Channels > 2) right[i] = load<uint32_t>(pair + 2 * Channels - 4);
    keep_scalar();
  }
  for_each_x<16>(count, [&, out](ptrdiff_t i) {
    const uint32_t next = Channels > 2 ? right[i] >> 8 * (4 - Channels) : left[i] >> 8 * (Channels % 4);
    out[i] = blend(left[i], next, taps.across[i]) & ~0u >> 8 * (4 - Channels);
  });
}

void blend_across(const uint8_t* data, int channels, const Taps& taps, uint32_t* out) {
  if (channels == 1) blend_across<1>(data, taps, out);
  if (channels == 2) blend_across<2>(data, taps, out);
  if (channels == 3) blend_across<3>(data, taps, out);
  if (channels == 4) blend_across<4>(data, taps, out);
}

void sample(const Bytes& image, const Taps& taps, uint32_t* out) {
  const int count = taps.count;
  alignas(64) uint32_t rows[2][kRun];
  for (int k = 0; k < 2; ++k) blend_across(image.row(k), image.channels, taps, rows[k]);
  for_each_x<16>(count, [&, out](ptrdiff_t i) { out[i] = blend(rows[0][i], rows[1][i], taps.down[i]); });
}

void sample(const Bytes& gray, const Taps& taps, uint8_t* out) {
  const int count = taps.count;
  alignas(64) uint32_t squares[kRun];  // four neighbours in each, since stores of 16 bits are slow
  const uint8_t *upper = gray.row(0), *lower = gray.row(1);
#pragma GCC unroll 8
  for (int i = 0; i < count; ++i) {
    const int32_t offset = taps.offset[i];
    squares[i] = load<uint16_t>(upper + offset) | uint32_t(load<uint16_t>(lower + offset)) << 16;
    keep_scalar();
  }
  for_each_x(count, [&, out](ptrdiff_t i) {
    const auto across = [share = taps.across[i]](int32_t pair) { return blend(float(pair & 255), float(pair >> 8 & 255), share); };
    out[i] = uint8_t(int32_t(blend(across(int32_t(squares[i])), across(int32_t(squares[i] >> 16)), taps.down[i]) + 0.5f));
  });
}

void sample(const Image<float>& image, const Taps& taps, float* out) {
  const int count = taps.count;
  alignas(64) float top[2 * kRun], bottom[2 * kRun];
  const float *upper = image.row(0), *lower = image.row(1);
#pragma GCC unroll 4
  for (int i = 0; i < count; ++i) {
    store(top + 2 * i, load<uint64_t>(upper + taps.offset[i]));
    store(bottom + 2 * i, load<uint64_t>(lower + taps.offset[i]));
    keep_scalar();
  }
  for_each_x<16>(count, [&, out](ptrdiff_t i) {
    const float share = taps.across[i];
    out[i] = blend(blend(top[2 * i], top[2 * i + 1], share), blend(bottom[2 * i], bottom[2 * i + 1], share), taps.down[i]);
  });
}

template <class Out, class T>
Image<Out> warped(const RegionOf<T>& region, const Pose& pose) {
  const Image<T> image = with_neighbours(region.pixels);
  const Point along = pose.right() * (pose.step / region.step);
  const float dx = float(along.x), dy = float(along.y);
  Image<Out> result(pose.shape);
  dispatch([&] {
    Taps taps;
    Out* out = result.data;
    for (int y = 0; y < result.height; ++y)
      for (int x = 0; x < result.width;) {
        const int count = std::min(kRun - taps.count, result.width - x);
        const Point first = region.from_frame(pose.to_frame({double(x), double(y)}));
        locate(image, count, [=, left = float(first.x)](int i) { return left + dx * float(i); },
               [=, top = float(first.y)](int i) { return top + dy * float(i); }, taps);
        x += count;
        if (taps.count < kRun && y < result.height - 1) continue;
        sample(image, taps, out);
        out += std::exchange(taps.count, 0);
      }
  });
  return result;
}

// Where the first or second sample of a resized pixel lies along one axis.
inline float sample_place(int pixel, int which, float ratio) { return (float(pixel) + 0.25f + 0.5f * float(which)) * ratio - 0.5f; }

// The mean of a resized row's two samples, for every byte across the image.
void blend_rows(const Bytes& image, int y, float ratio, uint8_t* line) {
  const uint8_t *rows[4], *ahead[4];
  uint16_t weights[4];
  for (int k = 0; k < 2; ++k) {
    const float place = bounded(sample_place(y, k, ratio), 0.0f, float(image.height - 1));
    const int row = std::min(int(place), image.height - 2), next = std::min(int(place + ratio), image.height - 2);
    for (int i = 0; i < 2; ++i) rows[2 * k + i] = image.row(row + i), ahead[2 * k + i] = image.row(next + i);
    weights[2 * k + 1] = uint16_t((place - float(row)) * 128 + 0.5f), weights[2 * k] = 128 - weights[2 * k + 1];
  }
  // Bytes go in pairs, since widening and narrowing them costs more than the arithmetic.
  const auto blend_pair = [=](ptrdiff_t start) {
    uint16_t even = 128, odd = 128;
    for (int k = 0; k < 4; ++k) {
      const uint16_t pair = load<uint16_t>(rows[k] + start);
      even += (pair & 255) * weights[k], odd += (pair >> 8) * weights[k];
    }
    store(line + start, uint16_t(even >> 8 | (odd & 0xff00)));
  };
  const int bytes = image.width * image.channels;
  for_each_x<32>(bytes / 2, [=](ptrdiff_t i) { blend_pair(2 * i); }, [=](ptrdiff_t i) {
    for (int k = 0; k < 4; ++k) __builtin_prefetch(ahead[k] + 2 * i);
  });
  blend_pair(bytes - 2);
}

}  // namespace

Bytes view(const Region& gray, const Pose& pose) { return warped<uint8_t>(gray, pose); }
Image<float> view(const RegionOf<float>& values, const Pose& pose) { return warped<float>(values, pose); }
Words view_words(const Region& region, const Pose& pose) { return warped<uint32_t>(region, pose); }

Words words_at(const Region& region, const Points& points) {
  const Bytes image = with_neighbours(region.pixels);
  const Points places = from_frame(region, points);
  Words result({1, int(places.size())});
  dispatch([&] {
    for (int start = 0; start < result.width; start += kRun) {
      Taps taps;
      const int count = std::min(kRun, result.width - start);
      const Point* run = &places[start];
      locate(image, count, [=](int i) { return float(run[i].x); }, [=](int i) { return float(run[i].y); }, taps);
      sample(image, taps, result.data + start);
    }
  });
  return result;
}

Words resized_words(const Bytes& source, Size size) {
  const Bytes image = with_neighbours(source);
  const float across = float(source.width) / float(size.width), down = float(source.height) / float(size.height);
  std::vector<uint8_t> line(size_t(image.width) * image.channels);
  Words result(size);
  dispatch([&] {
    for (int start = 0; start < size.width; start += kRun) {
      const int count = std::min(kRun, size.width - start);
      Taps taps[2];
      for (int k = 0; k < 2; ++k)
        locate(image, count, [=](int i) { return sample_place(start + i, k, across); }, [](int) { return 0.0f; }, taps[k]);
      for (int y = 0; y < size.height; ++y) {
        alignas(64) uint32_t samples[2][kRun];
        blend_rows(image, y, down, line.data());
        for (int k = 0; k < 2; ++k) blend_across(line.data(), image.channels, taps[k], samples[k]);
        for_each_x<16>(count, [&, out = result.row(y) + start](ptrdiff_t i) { out[i] = blend(samples[0][i], samples[1][i], 0.5f); });
      }
    }
  });
  return result;
}

}  // namespace edgefq
