#include "coarse_dots.h"

#include <cstring>

#include "dispatch.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace edgefq {
namespace {

constexpr int kAhead = 2048;  // bytes; the hardware's own prefetching stops at each page

// Each function takes one panel. `stride` is the length of a query.
#if defined(__x86_64__)
inline int32_t quad(const int8_t* values) {
  int32_t four;
  std::memcpy(&four, values, 4);
  return four;
}

template <int Count>
__attribute__((target(EDGEFQ_AVX512))) void panel_avx512(const uint8_t* panel, int stride,
                                                         const int8_t* queries, int32_t* products) {
  constexpr int kChains = Count == 1 ? 4 : 1;  // so that no sum waits for its own last step
  __m512i sums[Count * kChains] = {};
  for (int at = 0; at < stride; at += kLineValues, panel += kLineBytes) {
    __builtin_prefetch(panel + kAhead);
    const __m512i line = _mm512_loadu_si512(panel);
#pragma GCC unroll 4
    for (int part = 0; part < 4; ++part) {
      const __m512i codes = _mm512_and_si512(_mm512_srli_epi16(line, 2 * part), _mm512_set1_epi8(3));
#pragma GCC unroll 8
      for (int q = 0; q < Count; ++q) {
        __m512i& sum = sums[q + part % kChains];
        sum = _mm512_dpbusd_epi32(sum, codes, _mm512_set1_epi32(quad(queries + q * stride + at + 4 * part)));
      }
    }
  }
  for (int chain = 1; chain < kChains; ++chain) sums[0] = _mm512_add_epi32(sums[0], sums[chain]);
#pragma GCC unroll 8
  for (int q = 0; q < Count; ++q) _mm512_storeu_si512(products + q * kBlockVectors, sums[q]);
}

template <int Count>
__attribute__((target(EDGEFQ_AVX2))) void panel_avx2(const uint8_t* panel, int stride,
                                                     const int8_t* queries, int32_t* products) {
  for (int half = 0; half < 2; ++half) {
    __m256i sums[Count] = {};
    const uint8_t* lines = panel + 32 * half;
    for (int at = 0; at < stride; at += kLineValues, lines += kLineBytes) {
      __builtin_prefetch(lines + kAhead);
      const __m256i line = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(lines));
#pragma GCC unroll 8
      for (int q = 0; q < Count; ++q) {
        __m256i pairs = {};
#pragma GCC unroll 4
        for (int part = 0; part < 4; ++part) {
          const __m256i codes = _mm256_and_si256(_mm256_srli_epi16(line, 2 * part), _mm256_set1_epi8(3));
          const __m256i four = _mm256_set1_epi32(quad(queries + q * stride + at + 4 * part));
          pairs = _mm256_add_epi16(pairs, _mm256_maddubs_epi16(codes, four));
        }
        sums[q] = _mm256_add_epi32(sums[q], _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
      }
    }
    for (int q = 0; q < Count; ++q)
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(products + q * kBlockVectors + 8 * half), sums[q]);
  }
}
#elif defined(__aarch64__)
template <int Count>
__attribute__((target(EDGEFQ_DOTPROD))) void panel_dotprod(const uint8_t* panel, int stride,
                                                           const int8_t* queries, int32_t* products) {
  for (int quarter = 0; quarter < 4; ++quarter) {
    int32x4_t sums[Count] = {};
    const uint8_t* lines = panel + 16 * quarter;
    for (int at = 0; at < stride; at += kLineValues, lines += kLineBytes) {
      __builtin_prefetch(lines + kAhead);
      const int8x16_t line = vreinterpretq_s8_u8(vld1q_u8(lines));
      for (int q = 0; q < Count; ++q) {
        const int8x16_t values = vld1q_s8(queries + q * stride + at);
        int32x4_t sum = vdotq_laneq_s32(vdupq_n_s32(0), line & 3, values, 0);
        sum = vdotq_laneq_s32(sum, line >> 2 & 3, values, 1);
        sum = vdotq_laneq_s32(sum, line >> 4 & 3, values, 2);
        sums[q] += vdotq_laneq_s32(sum, line >> 6 & 3, values, 3);
      }
    }
    for (int q = 0; q < Count; ++q) vst1q_s32(products + q * kBlockVectors + 4 * quarter, sums[q]);
  }
}
#endif

template <int Count>
void panel_baseline(const uint8_t* panel, int stride, const int8_t* queries, int32_t* products) {
  for (int q = 0; q < Count; ++q) {
    int32_t sums[kLineBytes] = {};
    for (int at = 0; at < stride; at += kLineValues) {
      const uint8_t* line = panel + 4 * at;
      int16_t values[4][8];  // twice over, to fill a vector
      for (int i = 0; i < 32; ++i) values[i / 8][i % 8] = queries[q * stride + at + i / 8 * 4 + i % 4];
      for (int start = 0; start < kLineBytes; start += 8)
#pragma GCC unroll 1
        for (int i = 0; i < 8; ++i) {
          const int16_t codes = line[start + i];
          sums[start + i] += int16_t((codes & 3) * values[0][i] + (codes >> 2 & 3) * values[1][i] +
                                     (codes >> 4 & 3) * values[2][i] + (codes >> 6) * values[3][i]);
        }
    }
    for (int v = 0; v < kPanelVectors; ++v)
      products[q * kBlockVectors + v] = sums[4 * v] + sums[4 * v + 1] + sums[4 * v + 2] + sums[4 * v + 3];
  }
}

template <int Count>
auto panel_function() {
#if defined(__x86_64__)
  if (active_isa() == Isa::avx512) return panel_avx512<Count>;
  if (active_isa() == Isa::avx2) return panel_avx2<Count>;
#elif defined(__aarch64__)
  if (active_isa() == Isa::dotprod) return panel_dotprod<Count>;
#endif
  return panel_baseline<Count>;
}

}  // namespace

void coarse_dots(const uint8_t* block, int lines, const int8_t* queries, int count, int32_t* products) {
  const auto panel_dots = count == 1 ? panel_function<1>() : panel_function<kQueriesAtOnce>();
  for (int panel = 0; panel < kBlockPanels; ++panel)
    panel_dots(block + panel * lines * kLineBytes, lines * kLineValues, queries, products + panel * kPanelVectors);
}

}  // namespace edgefq
