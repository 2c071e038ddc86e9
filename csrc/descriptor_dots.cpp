#include "descriptor_dots.h"

#include <cstring>

#include "dispatch.h"
#include "loops.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace edgefq {
namespace {

constexpr int kWidth = kPanelWidth, kRows = kPanelRows;

inline int32_t quad(const int8_t* row, int index) { return load<int32_t>(row + 4 * index); }

#if !defined(__x86_64__)
constexpr int kLift = 0;
#else
// x86 multiplies unsigned by signed bytes, so panels are lifted by this, and each sum corrected.
constexpr int kLift = kLargestLevel;

inline void lifted_sums(const int8_t* rows, int depth, int32_t* sums) {
  for (int row = 0; row < kRows; ++row) {
    sums[row] = 0;
    for (int k = 0; k < depth; ++k) sums[row] += kLift * rows[row * depth + k];
  }
}

template <int Depth>
__attribute__((target(EDGEFQ_AVX512))) void dots_avx512(const int8_t* panel, int count,
                                                        const int8_t* rows, int32_t* products) {
  int32_t excess[kRows];
  lifted_sums(rows, Depth, excess);
  for (int start = 0; start < count; start += kWidth, panel += kWidth * Depth) {
    __m512i sums[kRows];
    for (int row = 0; row < kRows; ++row) sums[row] = _mm512_set1_epi32(-excess[row]);
#pragma GCC unroll 16
    for (int k = 0; k < Depth / 4; ++k) {
      const __m512i lifted = _mm512_loadu_si512(panel + 64 * k);
      for (int row = 0; row < kRows; ++row)
        sums[row] = _mm512_dpbusd_epi32(sums[row], lifted, _mm512_set1_epi32(quad(rows + row * Depth, k)));
    }
    for (int row = 0; row < kRows; ++row) _mm512_storeu_si512(products + row * count + start, sums[row]);
  }
}

template <int Depth>
__attribute__((target(EDGEFQ_AVX2))) void dots_avx2(const int8_t* panels, int count,
                                                    const int8_t* rows, int32_t* products) {
  int32_t excess[kRows];
  lifted_sums(rows, Depth, excess);
  __m256i quads[kRows][Depth / 4];  // spread once, so that the multiplications load them for free
  for (int row = 0; row < kRows; ++row)
    for (int k = 0; k < Depth / 4; ++k) quads[row][k] = _mm256_set1_epi32(quad(rows + row * Depth, k));
  for (int start = 0; start < count; start += kWidth / 2) {
    const int8_t* half = panels + start / kWidth * (kWidth * Depth) + start % kWidth * 4;
    __m256i sums[kRows] = {};
    for (int k = 0; k < Depth / 4; ++k) {
      const __m256i lifted = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(half + 64 * k));
      // Nothing saturates, but the compiler would reorder plain additions and run out of registers.
      for (int row = 0; row < kRows; ++row)
        sums[row] = _mm256_adds_epi16(sums[row], _mm256_maddubs_epi16(lifted, quads[row][k]));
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
template <int Depth>
void dots_baseline(const int8_t* panels, int count, const int8_t* rows, int32_t* products) {
  for (int start = 0; start < count; start += 4) {
    const int8_t* quarter = panels + start / kWidth * (kWidth * Depth) + start % kWidth * 4;
    int16x8_t low[kRows] = {}, high[kRows] = {};
    for (int k = 0; k < Depth / 4; ++k) {
      const int8x16_t values = vld1q_s8(quarter + 64 * k);
      for (int row = 0; row < kRows; ++row) {
        const int8x16_t four = vreinterpretq_s8_s32(vdupq_n_s32(quad(rows + row * Depth, k)));
        low[row] = vmlal_s8(low[row], vget_low_s8(values), vget_low_s8(four));
        high[row] = vmlal_high_s8(high[row], values, four);
      }
    }
    for (int row = 0; row < kRows; ++row)
      vst1q_s32(products + row * count + start, vpaddlq_s16(vpaddq_s16(low[row], high[row])));
  }
}
#else
template <int Depth>
void dots_baseline(const int8_t* panel, int count, const int8_t* rows, int32_t* products) {
  for (int start = 0; start < count; start += kWidth, panel += kWidth * Depth) {
    int16_t columns[kWidth][Depth];
    for (int i = 0; i < kWidth * Depth; ++i) columns[i / 4 % kWidth][i / 64 * 4 + i % 4] = int16_t(panel[i] - kLift);
    for (int row = 0; row < kRows; ++row)
      for (int column = 0; column < kWidth; ++column) {
        int32_t sum = 0;
        for (int k = 0; k < Depth; ++k)
          sum += int16_t(rows[row * Depth + k]) * columns[column][k];
        products[row * count + start + column] = sum;
      }
  }
}
#endif

}  // namespace

template <int Depth>
Panels<Depth>::Panels(const int8_t* vectors, int count)
    : padded_count_((count + kWidth - 1) / kWidth * kWidth), values_(padded_count_ * Depth) {
  for (int cell = 0; cell < count; ++cell)
    for (int k = 0; k < Depth / 4; ++k)
      std::memcpy(&values_[cell / kWidth * (kWidth * Depth) + 64 * k + cell % kWidth * 4],
                  vectors + cell * Depth + 4 * k, 4);
  for (int8_t& value : values_) value += kLift;
}

template <int Depth>
void Panels<Depth>::dots(const int8_t* rows, int32_t* products) const {
#if defined(__x86_64__)
  const Isa isa = active_isa();
  if (isa == Isa::avx512) return dots_avx512<Depth>(values_.data(), padded_count_, rows, products);
  if (isa == Isa::avx2) return dots_avx2<Depth>(values_.data(), padded_count_, rows, products);
#endif
  dots_baseline<Depth>(values_.data(), padded_count_, rows, products);
}

template class Panels<kDescriptorSize>;
template class Panels<kProjectedSize>;

}  // namespace edgefq
