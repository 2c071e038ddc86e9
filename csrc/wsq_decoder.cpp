#include <optional>

#include "dispatch.h"
#include "wsq_entropy.h"
#include "wsq_format.h"

namespace edgefq {
namespace {

using namespace wsq;

constexpr size_t kMostSegments = 1000, kHuffmanTables = 8;

void require(bool holds, const char* complaint = "its WSQ data is damaged") {
  if (!holds) throw std::invalid_argument(complaint);
}

class Reader {
 public:
  Reader(std::string_view bytes, const char* if_short) : rest_(bytes), if_short_(if_short) {}

  bool is_empty() const { return rest_.empty(); }

  std::string_view take(size_t count) {
    require(count <= rest_.size(), if_short_);
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::string_view take_rest() { return take(rest_.size()); }

  std::string_view take_until_marker() {
    size_t place = rest_.find('\xff');
    while (place < rest_.size() - 1 && rest_[place + 1] == 0) place = rest_.find('\xff', place + 2);
    return take(place);
  }

  uint32_t number(size_t bytes) {
    uint32_t value = 0;
    for (char byte : take(bytes)) value = value << 8 | uint8_t(byte);
    return value;
  }

  // A count of decimal places, and then the digits.
  float decimal(size_t bytes) {
    const double divisor = std::pow(10.0, number(1));
    return float(number(bytes) / divisor);
  }

 private:
  std::string_view rest_;
  const char* if_short_;
};

// A file's tables and blocks, checked but not yet decoded.
struct Contents {
  explicit Contents(std::string_view bytes) {
    Reader file(bytes, "it is truncated");
    require(file.number(2) == kStart);
    size_t count = 0;
    for (uint32_t marker; (marker = file.number(2)) != kEnd;) {
      require(++count <= kMostSegments && marker >= kFrame && marker <= kComment);
      const size_t length = file.number(2);
      require(length >= 2);
      Reader segment(file.take(length - 2), "its WSQ data is damaged");
      if (marker == kFrame) read_frame(segment);
      if (marker == kFilters) read_filters(segment);
      if (marker == kBins) read_bins(segment);
      if (marker == kHuffman) read_tables(segment);
      if (marker == kComment) header.comments.emplace_back(segment.take_rest());
      if (marker == kRestartInterval) require(segment.number(2) == 0, "WSQ with restart markers is not read");
      if (marker == kBlock) {
        const size_t table = segment.number(1);
        require(table < kHuffmanTables && tables[table]);
        blocks.emplace_back(*tables[table], file.take_until_marker());
      }
    }
    require(header.size.width && wavelet.low_taps && !bins.empty());
  }

  void read_frame(Reader segment) {
    segment.take(2);  // the scanner's black and white
    header.size.height = segment.number(2), header.size.width = segment.number(2);
    check_size(header.size);
    shift = segment.decimal(2), scale = segment.decimal(2);
  }

  void read_filters(Reader segment) {
    const auto half = [&](int taps) {
      require(2 <= taps && taps <= kMostTaps);
      std::vector<float> weights((taps + 1) / 2);
      for (float& weight : weights) {
        const bool is_negative = segment.number(1);
        weight = (is_negative ? -1 : 1) * segment.decimal(4);
      }
      return weights;
    };
    wavelet.low_taps = segment.number(1), wavelet.high_taps = segment.number(1);
    require(wavelet.low_taps % 2 == wavelet.high_taps % 2);
    wavelet.low = half(wavelet.low_taps), wavelet.high = half(wavelet.high_taps);
  }

  void read_bins(Reader segment) {
    bin_centre = segment.decimal(2);
    bins.resize(kListedBands);
    for (Bins& each : bins) each.width = segment.decimal(2), each.zero = segment.decimal(2);
  }

  void read_tables(Reader segment) {
    while (!segment.is_empty()) {
      const size_t id = segment.number(1);
      require(id < kHuffmanTables);
      HuffmanTable& table = tables[id].emplace();
      size_t total = 0;
      for (uint8_t& count : table.counts) total += count = uint8_t(segment.number(1));
      table.symbols = segment.take(total);
    }
  }

  WsqHeader header;
  float shift = 0, scale = 0, bin_centre = 0;
  Wavelet wavelet;
  std::vector<Bins> bins;
  std::optional<HuffmanTable> tables[kHuffmanTables];
  std::vector<std::pair<HuffmanTable, std::string_view>> blocks;
};

Image<float> coefficients_of(const Contents& file) {
  const std::vector<Box> bands = subbands(file.header.size);
  size_t count = 0;
  for (size_t band = 0; band < bands.size(); ++band) count += file.bins[band].width ? pixels_in(bands[band]) : 0;
  std::vector<int16_t> levels(count);
  int16_t* next = levels.data();
  for (const auto& [table, block] : file.blocks) next = decode_block(block, table, next, levels.data() + count);
  require(next == levels.data() + count);

  Image<float> coefficients(file.header.size);
  std::fill_n(coefficients.data, coefficients.count(), 0);
  dispatch([&] {
    const int16_t* from = levels.data();
    for (size_t band = 0; band < bands.size(); ++band) {
      const float width = file.bins[band].width, offset = file.bins[band].zero / 2 - width * file.bin_centre;
      Image<float> part = coefficients.part(bands[band]);
      for (int y = 0; width && y < part.height; ++y, from += part.width) {
        float* to = part.row(y);
        for (int x = 0; x < part.width; ++x) to[x] = width * from[x] + offset * ((from[x] > 0) - (from[x] < 0));
      }
    }
  });
  return coefficients;
}

}  // namespace

WsqHeader wsq_header(std::string_view file) { return Contents(file).header; }

Bytes decode_wsq(std::string_view file) {
  const Contents contents(file);
  return reconstruct(coefficients_of(contents), contents.shift, contents.scale, contents.wavelet);
}

}  // namespace edgefq
