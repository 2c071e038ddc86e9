#include "frame.h"

#include "dispatch.h"
#include "filters.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace edgefq {
namespace {

// BT.601 in fixed point, with YUV in video range, as OpenCV converts them.
constexpr int kBits = 15, kHalf = 1 << (kBits - 1);
constexpr int kRedShare = 9798, kGreenShare = 19235, kBlueShare = 3735;
constexpr int fixed(double value) { return int(value * (1 << kBits) + 0.5); }
constexpr int kLumaGain = fixed(255.0 / 219), kBlack = 16;
constexpr int kRedOfV = fixed(1.596), kGreenOfU = fixed(0.391), kGreenOfV = fixed(0.813), kBlueOfU = fixed(2.018);
constexpr uint32_t kOpaque = 0xff000000;
constexpr int kRowsAhead = 3;

inline uint32_t to_byte(int32_t value) { return uint32_t(std::clamp((value + kHalf) >> kBits, 0, 255)); }
bool is_blue_first(Layout layout) { return layout == Layout::bgr || layout == Layout::bgra; }
int luma_channel(Layout layout) { return layout == Layout::uyvy; }

#if defined(__x86_64__)
// Compilers part three channels well only for NEON. Gives the number of pixels that it converted.
template <int Channels>
__attribute__((target(EDGEFQ_AVX2))) int weigh_avx2(const uint8_t* pixels, int width, int first, int third, uint8_t* gray) {
  constexpr int kLanes = 32, kSpare = Channels == 3 ? 2 : 0;  // pixels that the last load reaches into
  const int count = width - kSpare;
  if (count < kLanes) return 0;
  const __m256i starts = _mm256_setr_epi32(0, Channels, 2 * Channels, 3 * Channels, 0, Channels, 2 * Channels, 3 * Channels);
  const __m256i outer_bytes = _mm256_add_epi32(_mm256_mullo_epi32(starts, _mm256_set1_epi32(0x10001)), _mm256_set1_epi32(int(0x80028000)));
  const __m256i green_bytes = _mm256_add_epi32(starts, _mm256_set1_epi32(int(0x80808001)));
  const __m256i outer_shares = _mm256_set1_epi32(first | third << 16), green_share = _mm256_set1_epi32(kGreenShare);
  for (int start = 0; start < count; start += kLanes) {
    const int x = std::min(start, count - kLanes);
    __m256i levels[4];
    for (int k = 0; k < 4; ++k) {
      const uint8_t* four = pixels + (x + 4 * k) * Channels;
      const __m256i bytes = _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(four + 16 * Channels), reinterpret_cast<const __m128i*>(four));
      const __m256i sum = _mm256_add_epi32(_mm256_madd_epi16(_mm256_shuffle_epi8(bytes, outer_bytes), outer_shares),
                                           _mm256_madd_epi16(_mm256_shuffle_epi8(bytes, green_bytes), green_share));
      levels[k] = _mm256_srli_epi32(sum, kBits - 1);
    }
    const __m256i zero = _mm256_setzero_si256();  // averaging with it rounds the last bit away
    const __m256i low = _mm256_avg_epu16(_mm256_packus_epi32(levels[0], levels[1]), zero);
    const __m256i high = _mm256_avg_epu16(_mm256_packus_epi32(levels[2], levels[3]), zero);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(gray + x), _mm256_packus_epi16(low, high));
  }
  return count;
}
#endif

template <int Channels>
void weigh(const uint8_t* pixels, int width, bool blue_first, uint8_t* __restrict gray) {
  const uint16_t first = blue_first ? kBlueShare : kRedShare, third = blue_first ? kRedShare : kBlueShare;
  int x = 0;
#if defined(__x86_64__)
  if (active_isa() != Isa::baseline) x = weigh_avx2<Channels>(pixels, width, first, third, gray);
#endif
  for (; x < width; ++x) {
    const uint8_t* pixel = pixels + x * Channels;
    gray[x] = uint8_t((pixel[0] * first + pixel[1] * kGreenShare + pixel[2] * third + kHalf) >> kBits);
  }
}

// `Word` holds one pixel.
template <class Word>
void stretch_luma(const uint8_t* pixels, int width, int index, uint8_t* gray) {
  for_each_x(width, [=](ptrdiff_t x) {
    gray[x] = uint8_t(to_byte((channel(load<Word>(pixels + x * sizeof(Word)), index) - kBlack) * kLumaGain));
  });
}

// A plane of one channel is grey whatever the layout, as a JPEG's finer one is.
void gray_row(const Frame& frame, const uint8_t* pixels, int channels, int width, uint8_t* gray) {
  if (frame.chroma && channels == 1) stretch_luma<uint8_t>(pixels, width, 0, gray);
  else if (channels == 1) std::copy_n(pixels, width, gray);
  else if (channels == 2) stretch_luma<uint16_t>(pixels, width, luma_channel(frame.layout), gray);
  else if (channels == 3) weigh<3>(pixels, width, is_blue_first(frame.layout), gray);
  else weigh<4>(pixels, width, is_blue_first(frame.layout), gray);
}

Region plane_for(const Frame& frame, double coarsest_step) {
  if (!frame.finer || frame.plane.step <= coarsest_step) return frame.plane;
  return frame.finer(1 << std::ilogb(bounded(coarsest_step, 1.0, 1024.0)));
}

// `sample` takes the same places from each of the frame's planes.
template <class Sample>
Words sampled_rgba(const Frame& frame, const Sample& sample) {
  Words result = sample(frame.plane);
  const Words chroma = frame.chroma ? sample(*frame.chroma) : Words();
  const Layout layout = frame.layout;
  dispatch([=, words = result.data, count = result.count(), pairs = chroma.data] {
    if (pairs) {
      const int u_at = layout == Layout::nv21 || layout == Layout::yuyv;
      const int v_at = layout == Layout::yuyv || layout == Layout::uyvy ? u_at + 2 : 1 - u_at;
      for (size_t i = 0; i < count; ++i) {
        const int32_t luma = (channel(words[i], luma_channel(layout)) - kBlack) * kLumaGain;
        const int32_t u = channel(pairs[i], u_at) - 128, v = channel(pairs[i], v_at) - 128;
        words[i] = to_byte(luma + kRedOfV * v) | to_byte(luma - kGreenOfU * u - kGreenOfV * v) << 8 |
                   to_byte(luma + kBlueOfU * u) << 16 | kOpaque;
      }
    } else {
      const int red = 2 * is_blue_first(layout), green = layout != Layout::gray, blue = 2 * green - red;
      for (size_t i = 0; i < count; ++i)
        words[i] = channel(words[i], red) | channel(words[i], green) << 8 | channel(words[i], blue) << 16 | kOpaque;
    }
  });
  return result;
}

}  // namespace

Region gray_around(const Frame& frame, const Points& points, double margin, double coarsest_step) {
  const Region plane = plane_for(frame, coarsest_step), part = plane.part(plane.box_around(points, margin));
  const Bytes& pixels = part.pixels;
  // The first halving follows each pair of rows, so that the full size is never stored.
  const int ratio = can_halve(part, coarsest_step) ? 2 : 1;
  Bytes gray({pixels.height / ratio, pixels.width / ratio}), pair({2, pixels.width});
  dispatch([&] {
    for (int y = 0; y < ratio * gray.height; ++y) {
      prefetch(pixels.row(std::min(y + kRowsAhead, pixels.height - 1)), pixels.width * pixels.channels);
      gray_row(frame, pixels.row(y), pixels.channels, pixels.width, ratio == 1 ? gray.row(y) : pair.row(y % 2));
      if (y % ratio) halve_rows(pair.row(0), pair.row(1), gray.width, gray.row(y / 2));
    }
  });
  return reduced({gray, part.corner, ratio * part.step}, coarsest_step);
}

Bytes gray_at(const Frame& frame, const Points& points, double spacing) {
  const Region plane = plane_for(frame, 2 * spacing);
  const Words words = words_at(plane, points);
  const int channels = plane.pixels.channels;
  Bytes packed(words.size(), channels), gray(words.size());
  for (int k = 0; k < channels; ++k)
    for (int x = 0; x < words.width; ++x) packed.data[x * channels + k] = uint8_t(channel(words.data[x], k));
  gray_row(frame, packed.data, channels, gray.width, gray.data);
  return gray;
}

Words rgba_view(const Frame& frame, const Pose& pose) {
  return sampled_rgba(frame, [&](const Region& plane) { return view_words(plane, pose); });
}

Words rgba_resized(const Frame& frame, Size size) {
  return sampled_rgba(frame, [&](const Region& plane) { return resized_words(plane.pixels, size); });
}

}  // namespace edgefq
