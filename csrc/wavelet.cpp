#include "wavelet.h"

#include <array>

#include "dispatch.h"

namespace edgefq {
namespace {

constexpr int kPad = kMostTaps / 2;  // as far as any tap reaches beyond a line

// A line that is split into a low and a high band. Filtering a high band inverts its spectrum, so its own
// high band is stored first.
struct Axis {
  int start, length;
  bool inverted;

  int count(bool high) const { return high ? length / 2 : (length + 1) / 2; }
  int offset(bool high) const { return high == inverted ? 0 : count(!high); }
  Axis part(bool second) const { return {start + offset(second != inverted), count(second != inverted), second}; }
};

struct Node {
  Axis x, y;

  Box box() const { return {x.start, y.start, x.start + x.length, y.start + y.length}; }
};

struct Tree {
  explicit Tree(Size size) {
    const auto first = split({{0, size.width, false}, {0, size.height, false}});
    const auto second = split(first[0]), third = split(second[0]), fourth = split(third[0]);
    for (int i = 0; i < 4; ++i) divide(fourth[i], i == 0);
    for (int i = 1; i < 4; ++i) divide(third[i], 1);
    for (int i = 1; i < 4; ++i) divide(second[i], i < 3 ? 2 : 0);
    for (int i = 1; i < 3; ++i) divide(first[i], 1);  // the finest quarter is dropped
  }

  std::array<Node, 4> split(Node node) {
    splits.push_back(node);
    const Axis left = node.x.part(false), right = node.x.part(true), top = node.y.part(false), bottom = node.y.part(true);
    return {Node{left, top}, Node{right, top}, Node{left, bottom}, Node{right, bottom}};
  }

  void divide(Node node, int times) {
    if (times == 0) return leaves.push_back(node.box());
    for (const Node& child : split(node)) divide(child, times - 1);
  }

  std::vector<Node> splits;  // each before its parts
  std::vector<Box> leaves;
};

// Lines to be added up, each with its weight.
class Sum {
 public:
  void add(const float* line, float weight) { lines_[count_] = line, weights_[count_++] = weight; }

  void write(float* out, int length) const {
    if (length >= 32) return write_runs<32>(out, length);
    length >= 8 ? write_runs<8>(out, length) : write_runs<1>(out, length);
  }

 private:
  template <int Run>
  void write_runs(float* out, int length) const {
    constexpr int kLanes = std::min(Run, 8);
    typedef float Lanes __attribute__((vector_size(4 * kLanes), aligned(4), may_alias));
    for (int start = 0; start < length; start += Run) {
      const int first = std::min(start, length - Run);
      Lanes sums[Run / kLanes] = {};
      for (int term = 0; term < count_; ++term)
        for (int k = 0; k < Run / kLanes; ++k) sums[k] += weights_[term] * reinterpret_cast<const Lanes*>(lines_[term] + first)[k];
      for (int k = 0; k < Run / kLanes; ++k) reinterpret_cast<Lanes*>(out + first)[k] = sums[k];
    }
  }

  const float* lines_[2 * kMostTaps];
  float weights_[2 * kMostTaps];
  int count_ = 0;
};

// The sample that stands for one beyond the ends of a line, which is mirrored about `low` / 2 and `high` / 2.
struct Mirrored {
  Mirrored(int place, int low, int high) : index(place) {
    for (; 2 * index < low || 2 * index > high; flipped = !flipped) index = (2 * index < low ? low : high) - index;
  }

  int index;
  bool flipped = false;
};

int mirrored(int place, int length) { return Mirrored(place, 0, 2 * length - 2).index; }

class Synthesis {
 public:
  explicit Synthesis(const Wavelet& wavelet) : is_even_(wavelet.low_taps % 2 == 0) {
    for (int high : {0, 1}) {
      // Each band is rebuilt by the other's analysis filter, with every other sign turned.
      const std::vector<float>& half = high ? wavelet.low : wavelet.high;
      for (int i = 0; i < int(half.size()); ++i) {
        const float weight = i % 2 ? -half[i] : half[i];
        if (is_even_) {
          add(high, 1 + i, high ? weight : -weight), add(high, -i, -weight);
        } else {
          add(high, high + i, weight);
          if (i) add(high, high - i, weight);
        }
      }
    }
  }

  // Calls `write` with each row of the node that `bands` holds.
  template <class Write>
  void join(const Image<float>& bands, Node node, const Write& write) const {
    const Axis x = node.x, y = node.y;
    const int half = x.count(false), room = half + 2 * kPad;
    std::vector<float> memory(4 * room + 2 * half);
    float* const padded[] = {&memory[kPad], &memory[room + kPad]};
    float* const phases[] = {&memory[2 * room], &memory[3 * room]};
    float* const line = &memory[4 * room];
    Sum across[2];
    for (int phase : {0, 1})
      for (const Tap& tap : taps_[phase]) across[phase].add(padded[tap.high] + tap.offset, tap.weight);
    std::vector<std::pair<int, Source>> edges[2];
    for (int high : {0, 1})
      for (int k = -reach_; k < half + reach_; ++k)
        if (k < 0 || k >= x.count(high)) edges[high].emplace_back(k, source(k, high, x));

    for (int row = 0; row < y.length; ++row) {
      for (int high : {0, 1}) {
        Sum down;
        for (const Tap& tap : taps_[row % 2]) {
          const Source from = source(row / 2 + tap.offset, tap.high, y);
          down.add(bands.row(y.offset(tap.high) + from.index) + x.offset(high), from.sign * tap.weight);
        }
        down.write(padded[high], x.count(high));
        for (const auto& [k, from] : edges[high]) padded[high][k] = from.sign * padded[high][from.index];
      }
      for (int phase : {0, 1}) across[phase].write(phases[phase], half);
      for (int k = 0; k < half; ++k) line[2 * k] = phases[0][k], line[2 * k + 1] = phases[1][k];
      write(row, line);
    }
  }

 private:
  struct Tap {
    bool high;
    int offset;  // in the band
    float weight;
  };
  struct Source {
    int index;
    float sign;
  };

  // Sample k of a band adds to pixel 2 k + `place`.
  void add(bool high, int place, float weight) {
    const int phase = place & 1, offset = (phase - place) / 2;
    taps_[phase].push_back({high, offset, weight});
    reach_ = std::max(reach_, std::abs(offset));
  }

  Source source(int k, bool high, Axis axis) const {
    if (!is_even_) return {mirrored(2 * k + high, axis.length) / 2, 1};
    const Mirrored from(k, -1, axis.length - 1);
    if (from.index >= axis.count(high)) return {0, 0};  // the point about which a high band is antisymmetric
    return {from.index, high && from.flipped ? -1.f : 1.f};
  }

  bool is_even_;
  int reach_ = 0;
  std::vector<Tap> taps_[2];  // for even and odd pixels
};

void split(const Image<float>& pixels, Node node, const Wavelet& wavelet, Image<float> bands) {
  const Axis x = node.x, y = node.y;
  const int room = x.count(false) + kPad;
  std::vector<float> memory(4 * room);
  float* const line = &memory[kPad];
  float* const phases[] = {&memory[2 * room], &memory[3 * room]};
  const auto for_each_tap = [&](bool high, const auto& use) {
    const std::vector<float>& half = high ? wavelet.high : wavelet.low;
    for (int i = 1 - int(half.size()); i < int(half.size()); ++i) use(high + i, half[std::abs(i)]);
  };
  Sum across[2];
  for (int high : {0, 1})
    for_each_tap(high, [&](int place, float weight) { across[high].add(phases[place & 1] + (kPad + place) / 2, weight); });
  const int reach = int(std::max(wavelet.low.size(), wavelet.high.size()));

  for (int row = 0; row < y.length; ++row) {
    const bool is_high = row % 2;
    Sum down;
    for_each_tap(is_high, [&](int place, float weight) { down.add(pixels.row(mirrored(row - is_high + place, y.length)), weight); });
    down.write(line, x.length);
    for (int k = 1; k <= reach; ++k)
      for (int place : {-k, x.length - 1 + k}) line[place] = line[mirrored(place, x.length)];
    for (int k = 0; k < room; ++k) phases[0][k] = memory[2 * k], phases[1][k] = memory[2 * k + 1];
    for (int high : {0, 1}) across[high].write(bands.row(y.offset(is_high) + row / 2) + x.offset(high), x.count(high));
  }
}

void copy_rows(const Image<float>& from, Image<float> to) {
  for (int y = 0; y < to.height; ++y) std::copy_n(from.row(y), to.width, to.row(y));
}

}  // namespace

std::vector<Box> subbands(Size size) { return Tree(size).leaves; }

Image<float> decompose(const Bytes& gray, float shift, float scale, const Wavelet& wavelet) {
  Image<float> spare(gray.size()), bands(gray.size());
  dispatch([&] {
    const float gain = 1 / scale;
    for (int y = 0, width = gray.width; y < gray.height; ++y) {
      const uint8_t* from = gray.row(y);
      float* to = spare.row(y);
      for (int x = 0; x < width; ++x) to[x] = (from[x] - shift) * gain;
    }
    const Tree tree(gray.size());
    for (const Node& node : tree.splits) {
      if (&node != &tree.splits[0]) copy_rows(bands.part(node.box()), spare.part({0, 0, node.x.length, node.y.length}));
      split(spare, node, wavelet, bands.part(node.box()));
    }
  });
  return bands;
}

Bytes reconstruct(Image<float> coefficients, float shift, float scale, const Wavelet& wavelet) {
  const Tree tree(coefficients.size());
  const Synthesis synthesis(wavelet);
  Image<float> spare(Size{(coefficients.height + 1) / 2, (coefficients.width + 1) / 2});
  Bytes gray(coefficients.size());
  dispatch([&] {
    for (size_t i = tree.splits.size() - 1; i > 0; --i) {
      const Node node = tree.splits[i];
      const Image<float> bands = coefficients.part(node.box());
      synthesis.join(bands, node, [&](int y, const float* line) { std::copy_n(line, bands.width, spare.row(y)); });
      copy_rows(spare, bands);
    }
    synthesis.join(coefficients, tree.splits[0], [&gray, scale, shift](int y, const float* line) {
      uint8_t* __restrict to = gray.row(y);
      for (int x = 0, width = gray.width; x < width; ++x) {
        const float level = line[x] * scale + shift + 0.5f;  // NaN, in a damaged file
        to[x] = uint8_t(int(level > 0 ? (level < 255 ? level : 255) : 0));
      }
    });
  });
  return gray;
}

}  // namespace edgefq
