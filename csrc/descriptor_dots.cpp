#include "descriptor_dots.h"

#include <cstring>

#include "dispatch.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace edgefq {
namespace {

constexpr int kWidth = Panels::kWidth, kRows = Panels::kRows;
constexpr int kQuads = kDescriptorSize / 4;
constexpr int kPanelBytes = kWidth * kDescriptorSize;

inline int32_t quad(const int8_t* rows, int row, int index) {
  int32_t four;
  std::memcpy(&four, rows + row * kDescriptorSize + 4 * index, 4);
  return four;
}

#if !defined(__x86_64__)
constexpr int kLift = 0;
#else
// x86 multiplies unsigned by signed bytes, so panels are lifted by this, and each sum corrected.
constexpr int kLift = kLargestLevel;

inline void lifted_sums(const int8_t* rows, int32_t* sums) {
  for (int row = 0; row < kRows; ++row) {
    sums[row] = 0;
    for (int k = 0; k < kDescriptorSize; ++k) sums[row] += kLift * rows[row * kDescriptorSize + k];
  }
}

__attribute__((target(EDGEFQ_AVX512))) void dots_avx512(const int8_t* panel, int count,
                                                        const int8_t* rows, int32_t* products) {
  int32_t excess[kRows];
  lifted_sums(rows, excess);
  for (int start = 0; start < count; start += kWidth, panel += kPanelBytes) {
    __m512i sums[kRows];
    for (int row = 0; row < kRows; ++row) sums[row] = _mm512_set1_epi32(-excess[row]);
#pragma GCC unroll 16
    for (int k = 0; k < kQuads; ++k) {
      const __m512i lifted = _mm512_loadu_si512(panel + 64 * k);
      for (int row = 0; row < kRows; ++row)
        sums[row] = _mm512_dpbusd_epi32(sums[row], lifted, _mm512_set1_epi32(quad(rows, row, k)));
    }
    for (int row = 0; row < kRows; ++row) _mm512_storeu_si512(products + row * count + start, sums[row]);
  }
}

__attribute__((target(EDGEFQ_AVX2))) void dots_avx2(const int8_t* panels, int count,
                                                    const int8_t* rows, int32_t* products) {
  int32_t excess[kRows];
  lifted_sums(rows, excess);
  for (int start = 0; start < count; start += kWidth / 2) {
    const int8_t* half = panels + start / kWidth * kPanelBytes + start % kWidth * 4;
    __m256i sums[kRows] = {};
    for (int k = 0; k < kQuads; ++k) {
      const __m256i lifted = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(half + 64 * k));
      for (int row = 0; row < kRows; ++row) {
        const __m256i pairs = _mm256_maddubs_epi16(lifted, _mm256_set1_epi32(quad(rows, row, k)));
        sums[row] = _mm256_add_epi16(sums[row], pairs);
      }
    }
    for (int row = 0; row < kRows; ++row) {
      const __m256i wide = _mm256_madd_epi16(sums[row], _mm256_set1_epi16(1));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(products + row * count + start),
                          _mm256_sub_epi32(wide, _mm256_set1_epi32(excess[row])));
    }
  }
}
#endif

#if defined(__aarch64__)
void dots_baseline(const int8_t* panels, int count, const int8_t* rows, int32_t* products) {
  for (int start = 0; start < count; start += 4) {
    const int8_t* quarter = panels + start / kWidth * kPanelBytes + start % kWidth * 4;
    int16x8_t low[kRows] = {}, high[kRows] = {};
    for (int k = 0; k < kQuads; ++k) {
      const int8x16_t values = vld1q_s8(quarter + 64 * k);
      for (int row = 0; row < kRows; ++row) {
        const int8x16_t four = vreinterpretq_s8_s32(vdupq_n_s32(quad(rows, row, k)));
        low[row] = vmlal_s8(low[row], vget_low_s8(values), vget_low_s8(four));
        high[row] = vmlal_high_s8(high[row], values, four);
      }
    }
    for (int row = 0; row < kRows; ++row)
      vst1q_s32(products + row * count + start, vpaddlq_s16(vpaddq_s16(low[row], high[row])));
  }
}
#else
void dots_baseline(const int8_t* panel, int count, const int8_t* rows, int32_t* products) {
  for (int start = 0; start < count; start += kWidth, panel += kPanelBytes) {
    int16_t columns[kWidth][kDescriptorSize];
    for (int i = 0; i < kPanelBytes; ++i) columns[i / 4 % kWidth][i / 64 * 4 + i % 4] = int16_t(panel[i] - kLift);
    for (int row = 0; row < kRows; ++row)
      for (int column = 0; column < kWidth; ++column) {
        int32_t sum = 0;
        for (int k = 0; k < kDescriptorSize; ++k)
          sum += int16_t(rows[row * kDescriptorSize + k]) * columns[column][k];
        products[row * count + start + column] = sum;
      }
  }
}
#endif

}  // namespace

Panels::Panels(const int8_t* descriptors, int count)
    : padded_count_((count + kWidth - 1) / kWidth * kWidth), values_(padded_count_ * kDescriptorSize) {
  for (int cell = 0; cell < count; ++cell)
    for (int k = 0; k < kQuads; ++k)
      std::memcpy(&values_[cell / kWidth * kPanelBytes + 64 * k + cell % kWidth * 4],
                  descriptors + cell * kDescriptorSize + 4 * k, 4);
  for (int8_t& value : values_) value += kLift;
}

void Panels::dots(const int8_t* rows, int32_t* products) const {
#if defined(__x86_64__)
  const Isa isa = active_isa();
  if (isa == Isa::avx512) return dots_avx512(values_.data(), padded_count_, rows, products);
  if (isa == Isa::avx2) return dots_avx2(values_.data(), padded_count_, rows, products);
#endif
  dots_baseline(values_.data(), padded_count_, rows, products);
}

}  // namespace edgefq
