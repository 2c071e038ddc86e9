#include "cosine_index.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <future>
#include <stdexcept>

#include "coarse_dots.h"
#include "dispatch.h"
#include "random_rotation.h"

namespace edgefq {
namespace {

constexpr float kDeviations = 3;  // of the coarse error: a vector on the very edge is lost 1 time in 700
constexpr float kFineQueryLength = 32000;
constexpr size_t kLeastBlocksPerThread = 64;
constexpr size_t kMostWaiting = 1 << 18, kFetchedAhead = 4;

bool better(const Neighbour& a, const Neighbour& b) {
  return a.cosine != b.cosine ? a.cosine > b.cosine : a.row < b.row;
}

float peak(const float* values, int count) {
  int32_t largest = 0;  // floats of one sign order as their bits do, and integer maxima vectorise
  for (int i = 0; i < count; ++i) {
    int32_t bits;
    std::memcpy(&bits, values + i, 4);
    largest = std::max(largest, bits & INT32_MAX);
  }
  float value;
  std::memcpy(&value, &largest, 4);
  return value;
}

}  // namespace

// Value i of a vector has its top bits in byte i % (size / 4), and its low eight in byte i of a row.
class CosineIndex::Block {
 public:
  float coarse_scale[kBlockVectors] = {}, coarse_error[kBlockVectors] = {}, fine_scale[kBlockVectors] = {};

  explicit Block(int size) : size_(size), lines_(kBlockVectors * size * 5 / 4 / kLineBytes) {}

  const uint8_t* coarse() const { return reinterpret_cast<const uint8_t*>(lines_.data()); }
  const uint8_t* fine(int slot) const { return coarse() + fine_start(slot); }

  void encode(int slot, const float* unit) {
    const int size = size_, quarter = size / 4;
    const float per_level = 511.49f / peak(unit, size);
    int16_t levels[kMostDimensions];
    for (int i = 0; i < size; ++i) levels[i] = int16_t(unit[i] * per_level + 512);
    // Twice each value, so that both scales are centred on whole numbers.
    int64_t coarse_square = 0, fine_square = 0, product = 0;
    for (int start = 0; start < size; start += 64) {
      int32_t coarse_sum = 0, fine_sum = 0, product_sum = 0;
      for (int i = start; i < start + 64; ++i) {
        const int16_t coarse = int16_t(2 * (levels[i] >> 8) - 3), fine = int16_t(2 * levels[i] - 1023);
        coarse_sum += coarse * coarse, fine_sum += fine * fine, product_sum += coarse * fine;
      }
      coarse_square += coarse_sum, fine_square += fine_sum, product += product_sum;
    }
    // With this scale the coarse code errs only at right angles to the vector.
    const float length = std::sqrt(float(fine_square)), scale = length / float(product);
    fine_scale[slot] = 2 / length, coarse_scale[slot] = 2 * scale;
    coarse_error[slot] = std::sqrt(std::max(scale * scale * float(coarse_square) - 1, 0.0f));

    uint8_t tops[kMostDimensions / 4], lows[kMostDimensions];
    for (int i = 0; i < size; ++i) lows[i] = uint8_t(levels[i]);
    for (int i = 0; i < quarter; ++i)
      tops[i] = uint8_t(levels[i] >> 8 | levels[quarter + i] >> 8 << 2 | levels[2 * quarter + i] >> 8 << 4 |
                        levels[3 * quarter + i] >> 8 << 6);
    store(slot, tops, lows);
  }

  void move_to(int slot, Block& other, int other_slot) {
    uint8_t tops[kMostDimensions / 4], lows[kMostDimensions];
    const uint8_t zeros[kMostDimensions] = {};
    load_tops(slot, tops);
    std::memcpy(lows, fine(slot), size_);
    other.store(other_slot, tops, lows);
    other.coarse_scale[other_slot] = coarse_scale[slot], other.coarse_error[other_slot] = coarse_error[slot];
    other.fine_scale[other_slot] = fine_scale[slot];
    store(slot, zeros, zeros);
    coarse_scale[slot] = coarse_error[slot] = fine_scale[slot] = 0;
  }

  void prefetch(int slot) const {
    for (int byte = 0; byte < size_; byte += kLineBytes) __builtin_prefetch(fine(slot) + byte);
    for (int line = 0; line < size_ / kLineValues; ++line) __builtin_prefetch(coarse() + tops_start(slot) + line * kLineBytes);
  }

  // With levels from -512 to 511.
  int32_t fine_dot(int slot, const int16_t* query) const {
    uint8_t tops[kMostDimensions / 4];
    load_tops(slot, tops);
    const int quarter = size_ / 4;
    const uint8_t* lows = fine(slot);
    int32_t sum = 0;
#pragma GCC unroll 4
    for (int part = 0; part < 4; ++part, lows += quarter, query += quarter)
      for (int i = 0; i < quarter; ++i) sum += int16_t(((tops[i] >> 2 * part & 3) << 8 | lows[i]) - 512) * query[i];
    return sum;
  }

 private:
  struct alignas(kLineBytes) Line {
    uint8_t bytes[kLineBytes];
  };

  size_t fine_start(int slot) const { return size_t(kBlockVectors / 4 + slot) * size_; }
  size_t tops_start(int slot) const { return slot / kPanelVectors * 4 * size_ + slot % kPanelVectors * 4; }

  void load_tops(int slot, uint8_t* tops) const {
    const uint8_t* from = coarse() + tops_start(slot);
    for (int line = 0; line < size_ / kLineValues; ++line) std::memcpy(tops + 4 * line, from + line * kLineBytes, 4);
  }

  void store(int slot, const uint8_t* tops, const uint8_t* lows) {
    uint8_t* bytes = reinterpret_cast<uint8_t*>(lines_.data());
    for (int line = 0; line < size_ / kLineValues; ++line)
      std::memcpy(bytes + tops_start(slot) + line * kLineBytes, tops + 4 * line, 4);
    std::memcpy(bytes + fine_start(slot), lows, size_);
  }

  int size_;
  std::vector<Line> lines_;
};

// Each query as 8 bits for the scan and 16 for rescoring, with what centres the codes.
class CosineIndex::Queries {
 public:
  struct Terms {
    float coarse_step, coarse_offset, fine_offset;
  };

  std::vector<int8_t> coarse;
  std::vector<int16_t> fine;
  std::vector<Terms> terms;

  Queries(const float* queries, size_t count, int dimensions, int size)
      : coarse(count * size), fine(count * size), terms(count) {
    for (size_t q = 0; q < count; ++q) {
      float unit[kMostDimensions];
      if (!rotated_unit(queries + q * dimensions, dimensions, size, unit))
        throw std::invalid_argument("a query is zero or not finite");
      const float step = peak(unit, size) / 127;
      float coarse_sum = 0, fine_sum = 0;
      for (int i = 0; i < size; ++i) {
        const int part = i / (size / 4), byte = i % (size / 4);
        coarse_sum += coarse[q * size + byte / 4 * kLineValues + 4 * part + byte % 4] = int8_t(std::lrint(unit[i] / step));
        fine_sum += fine[q * size + i] = int16_t(std::lrint(unit[i] * kFineQueryLength));
      }
      terms[q] = {step, -1.5f * coarse_sum, 0.5f * fine_sum};
    }
  }
};

// One thread's pass over some blocks, with a heap for each query that has its worst on top.
// A vector that could enter a heap only by its coarse error waits, since the bar mostly outgrows it.
class CosineIndex::Scan {
 public:
  Scan(const Queries& queries, int size, size_t k) : best_(queries.terms.size()), queries_(queries), size_(size), k_(k) {}

  void visit(const Block& block, int64_t first_row, int filled) {
    for (size_t start = 0; start < best_.size();) {
      const int count = best_.size() - start >= kQueriesAtOnce ? kQueriesAtOnce : 1;
      alignas(64) int32_t dots[kQueriesAtOnce * kBlockVectors];
      coarse_dots(block.coarse(), size_ / kLineValues, &queries_.coarse[start * size_], count, dots);
      dispatch([&] {
        for (int q = 0; q < count; ++q) sift(block, first_row, filled, start + q, dots + q * kBlockVectors);
      });
      if (waiting_.size() > kMostWaiting) settle();
      start += count;
    }
  }

  std::vector<std::vector<Neighbour>> finish() {
    settle();
    return std::move(best_);
  }

 private:
  struct Hopeful {
    const Block* block;
    int64_t row;
    size_t query;
    float estimate, error;

    int slot() const { return int(row % kBlockVectors); }
  };

  float bar(size_t query) const { return best_[query].size() == k_ ? best_[query].front().cosine : -INFINITY; }

  // The error meets only the part of the query that is at right angles to the vector.
  float margin(float bar) const {
    const float aside = bar > 0 ? std::sqrt(std::max(1 - bar * bar, 0.0f)) + 0.05f : 1;
    return kDeviations * aside / std::sqrt(float(size_));
  }

  void sift(const Block& block, int64_t first_row, int filled, size_t query, const int32_t* dots) {
    const float least = bar(query), leeway = margin(least);
    const Queries::Terms terms = queries_.terms[query];
    alignas(64) float estimates[kBlockVectors];
    alignas(64) uint8_t passes[kBlockVectors];
    for (int i = 0; i < kBlockVectors; ++i) {
      estimates[i] = (float(dots[i]) + terms.coarse_offset) * terms.coarse_step * block.coarse_scale[i];
      passes[i] = estimates[i] + leeway * block.coarse_error[i] >= least;
    }
    for (const uint8_t* at = passes; (at = static_cast<const uint8_t*>(std::memchr(at, 1, passes + filled - at))); ++at) {
      const auto slot = at - passes;
      const Hopeful hopeful{&block, first_row + slot, query, estimates[slot], block.coarse_error[slot]};
      if (hopeful.estimate >= bar(query))
        rescore(hopeful);
      else
        waiting_.push_back(hopeful);
    }
  }

  void settle() {
    const auto outgrown = [&](const Hopeful& each) {
      const float least = bar(each.query);
      return each.estimate + margin(least) * each.error < least;
    };
    waiting_.erase(std::remove_if(waiting_.begin(), waiting_.end(), outgrown), waiting_.end());
    dispatch([&] {
      for (size_t i = 0; i < waiting_.size(); ++i) {
        const Hopeful& later = waiting_[std::min(i + kFetchedAhead, waiting_.size() - 1)];
        later.block->prefetch(later.slot());
        rescore(waiting_[i]);
      }
    });
    waiting_.clear();
  }

  void rescore(const Hopeful& hopeful) {
    const Block& block = *hopeful.block;
    const int slot = hopeful.slot();
    const size_t query = hopeful.query;
    const float dot = float(block.fine_dot(slot, &queries_.fine[query * size_])) + queries_.terms[query].fine_offset;
    const Neighbour found{std::clamp(dot * block.fine_scale[slot] / kFineQueryLength, -1.0f, 1.0f), hopeful.row};
    std::vector<Neighbour>& heap = best_[query];
    if (heap.size() == k_) {
      if (!better(found, heap.front())) return;
      std::pop_heap(heap.begin(), heap.end(), better);
      heap.pop_back();
    }
    heap.push_back(found);
    std::push_heap(heap.begin(), heap.end(), better);
  }

  std::vector<std::vector<Neighbour>> best_;
  const Queries& queries_;
  int size_;
  size_t k_;
  std::vector<Hopeful> waiting_;
};

CosineIndex::CosineIndex(int dimensions) : dimensions_(dimensions), padded_(64) {
  if (dimensions < 1 || dimensions > kMostDimensions) throw std::invalid_argument("vectors have 1 to 4096 values");
  while (padded_ < dimensions) padded_ *= 2;
}

CosineIndex::~CosineIndex() = default;

void CosineIndex::add(const float* vectors, size_t count) {
  const size_t before = size_;
  bool valid = true;
  for (size_t i = 0; i < count && valid; ++i) {
    if (size_ == blocks_.size() * kBlockVectors) blocks_.push_back(std::make_unique<Block>(padded_));
    dispatch([&] {
      alignas(64) float unit[kMostDimensions];
      valid = rotated_unit(vectors + i * dimensions_, dimensions_, padded_, unit);
      if (valid) blocks_[size_ / kBlockVectors]->encode(size_ % kBlockVectors, unit), ++size_;
    });
  }
  if (valid) return;
  while (size_ > before) remove(size_ - 1);
  throw std::invalid_argument("a vector is zero or not finite");
}

void CosineIndex::remove(size_t row) {
  if (row >= size_) throw std::out_of_range("there is no such row");
  --size_;
  blocks_[size_ / kBlockVectors]->move_to(size_ % kBlockVectors, *blocks_[row / kBlockVectors], row % kBlockVectors);
}

std::vector<Neighbour> CosineIndex::search(const float* queries, size_t count, size_t k, int threads) const {
  if (k > size_) throw std::invalid_argument("k exceeds the number of vectors");
  const Queries prepared(queries, count, dimensions_, padded_);
  if (k == 0) return {};
  const size_t blocks = (size_ + kBlockVectors - 1) / kBlockVectors;
  const size_t parts = std::clamp<size_t>(blocks * count / kLeastBlocksPerThread, 1, std::max(threads, 1));
  const auto scan_part = [&](size_t part) {
    Scan scan(prepared, padded_, k);
    for (size_t b = blocks * part / parts; b < blocks * (part + 1) / parts; ++b)
      scan.visit(*blocks_[b], b * kBlockVectors, int(std::min<size_t>(size_ - b * kBlockVectors, kBlockVectors)));
    return scan.finish();
  };
  std::vector<std::future<std::vector<std::vector<Neighbour>>>> others;
  for (size_t part = 1; part < parts; ++part) others.push_back(std::async(std::launch::async, scan_part, part));
  auto best = scan_part(0);
  for (auto& other : others) {
    const auto found = other.get();
    for (size_t q = 0; q < count; ++q) best[q].insert(best[q].end(), found[q].begin(), found[q].end());
  }
  std::vector<Neighbour> nearest;
  for (auto& candidates : best) {
    std::sort(candidates.begin(), candidates.end(), better);
    nearest.insert(nearest.end(), candidates.begin(), candidates.begin() + k);
  }
  return nearest;
}

}  // namespace edgefq
