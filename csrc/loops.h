// Helps row loops to vectorise.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace edgefq {

// Calls `work` for each x below `count`, in whole vectors: the last overlaps the one before it,
// since a scalar tail can take longer than the rest of a row. So `work` must not read what it writes.
// `before` is called with the first x of each vector.
template <int Lanes = 64, class Work, class Before>
void for_each_x(int count, const Work work, const Before before) {
  if (count < Lanes) {
    for (int x = 0; x < count; ++x) work(x);
    return;
  }
  for (int start = 0; start < count; start += Lanes) {
    const ptrdiff_t first = std::min(start, count - Lanes);
    before(first);
#pragma GCC ivdep
#pragma GCC unroll 1
    for (int k = 0; k < Lanes; ++k) work(first + k);
  }
}

template <int Lanes = 64, class Work>
void for_each_x(int count, const Work work) {
  for_each_x<Lanes>(count, work, [](ptrdiff_t) {});
}

// An empty statement that keeps the compiler from vectorising a gather, which it does badly.
inline void keep_scalar() { asm volatile(""); }

// A frame is seldom in the cache, and processors do not foresee a jump to another row.
inline void prefetch(const uint8_t* bytes, int count) {
  constexpr int kCacheLine = 64;
  for (int start = 0; start < count; start += kCacheLine) __builtin_prefetch(bytes + start);
}

// Neighbouring bytes as one little-endian word, at any alignment.
template <class Word>
Word load(const void* bytes) {
  Word word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

template <class Word>
void store(void* bytes, Word word) {
  std::memcpy(bytes, &word, sizeof word);
}

}  // namespace edgefq
