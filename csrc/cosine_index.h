// Top-k by cosine. Each value keeps ten bits: a search scans the top two of every vector, and
// reads the other eight only of those that could still enter the top k.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace edgefq {

constexpr int kMostDimensions = 4096;

struct Neighbour {
  float cosine;
  int64_t row;
};

// Searches may run side by side, but not beside a change.
class CosineIndex {
 public:
  explicit CosineIndex(int dimensions);
  ~CosineIndex();

  int dimensions() const { return dimensions_; }
  size_t size() const { return size_; }

  // Throws, and adds none, if a vector has no direction.
  void add(const float* vectors, size_t count);
  // The last vector takes this row, and nothing of the removed one stays in memory.
  void remove(size_t row);
  // For each query its k nearest, best first. k is at most size().
  std::vector<Neighbour> search(const float* queries, size_t count, size_t k, int threads) const;

 private:
  class Block;
  class Queries;
  class Scan;

  int dimensions_, padded_;
  size_t size_ = 0;
  std::vector<std::unique_ptr<Block>> blocks_;
};

}  // namespace edgefq
