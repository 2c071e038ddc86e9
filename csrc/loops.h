// Helps row loops to vectorise.
#pragma once

#include <algorithm>
#include <cstring>

namespace edgefq {

// Calls `work` for each x below `count`, in whole vectors: the last overlaps the one before it,
// since a scalar tail can take longer than the rest of a row. So `work` must not read what it writes.
template <int Lanes = 64, class Work>
void for_each_x(int count, const Work work) {
  if (count < Lanes) {
    for (int x = 0; x < count; ++x) work(x);
    return;
  }
  for (int start = 0; start < count; start += Lanes) {
    const ptrdiff_t first = std::min(start, count - Lanes);
#pragma GCC ivdep
#pragma GCC unroll 1
    for (int k = 0; k < Lanes; ++k) work(first + k);
  }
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
