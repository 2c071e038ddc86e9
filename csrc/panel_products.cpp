#include "panel_products.h"

#include <algorithm>

#include "dispatch.h"
#include "loops.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace edgefq {
namespace {

#if defined(__x86_64__)
__attribute__((target(EDGEFQ_AVX2))) void products_avx2(const int16_t* const* rows, int count, RowLayout layout,
                                                        const int16_t* panel, uint32_t* sums) {
  using Lanes = uint32_t __attribute__((vector_size(32)));
  for (const int16_t* const* end = rows + count; rows < end; rows += kPanelRows, sums += kPanelRows * kPanelWidth) {
    Lanes low[kPanelRows] = {}, high[kPanelRows] = {};
    const __m256i* weights = reinterpret_cast<const __m256i*>(panel);
    ptrdiff_t k = 0, run_end = layout.length;
    for (int runs = layout.runs;;) {
      const __m256i first = _mm256_loadu_si256(weights), second = _mm256_loadu_si256(weights + 1);
      weights += 2;
#pragma GCC unroll 8
      for (int row = 0; row < kPanelRows; ++row) {
        const __m256i pair = _mm256_set1_epi32(load<int32_t>(rows[row] + k));
        low[row] += Lanes(_mm256_madd_epi16(pair, first));
        high[row] += Lanes(_mm256_madd_epi16(pair, second));
        asm("" : "+x"(low[row]), "+x"(high[row]));  // or GCC regroups the sums, and spills them
      }
      if (__builtin_expect((k += 2) < run_end, 1)) continue;
      if (!--runs) break;
      run_end += layout.step, k = run_end - layout.length;
    }
#pragma GCC unroll 8
    for (int row = 0; row < kPanelRows; ++row) {
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(sums) + 2 * row, __m256i(low[row]));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(sums) + 2 * row + 1, __m256i(high[row]));
    }
  }
}
#endif

}  // namespace

void panel_products(const int16_t* const* rows, int count, RowLayout layout, const int16_t* panel, uint32_t* sums) {
#if defined(__x86_64__)
  if (active_isa() != Isa::baseline) return products_avx2(rows, count, layout, panel, sums);
#endif
  std::fill_n(sums, count * kPanelWidth, 0);
  for (int row = 0; row < count; ++row, sums += kPanelWidth) {
    const int16_t* weights = panel;
    for (int run = 0; run < layout.runs; ++run)
      for (int k = 0; k < layout.length; k += 2, weights += 2 * kPanelWidth) {
        const int16_t* pair = rows[row] + run * layout.step + k;
#pragma GCC unroll 1
        for (int channel = 0; channel < kPanelWidth; ++channel)
          sums[channel] += uint32_t(pair[0] * weights[2 * channel] + pair[1] * weights[2 * channel + 1]);
      }
  }
}

}  // namespace edgefq
