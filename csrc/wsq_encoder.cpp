// The constants are those of the specification's encoder number two.
#include "dispatch.h"
#include "loops.h"
#include "wsq_entropy.h"
#include "wsq_format.h"

namespace edgefq {
namespace {

using namespace wsq;

constexpr int kEncoderNumber = 2;
constexpr size_t kBlockEnds[] = {19, 52, 60};  // in subbands
constexpr size_t kCoarsestBands = 4, kFirstFinestBand = 52;
constexpr double kFinestWeights[] = {1.32, 1.08, 1.42, 1.08, 1.32, 1.42, 1.08, 1.08};
constexpr double kLeastVariance = 1.01, kLeastMiddleVariance = 20000, kLoading = 2.5, kZeroBin = 1.2, kBinCentre = 0.44;
constexpr double kHighestLevel = 32000, kWidestBin = 50000;  // so that both fit 16 bits

Wavelet nine_seven() {
  return {9, 7, {0.852698679f, 0.377402856f, -0.110624404f, -0.023849465f, 0.037828456f}, {0.788485616f, -0.418092273f, -0.040689418f, 0.064538883f}};
}

std::string number(uint32_t value, int bytes) {
  std::string text;
  while (bytes--) text += char(value >> 8 * bytes);
  return text;
}

// A count of decimal places, and then as many digits as fit.
std::string decimal(double value, int bytes) {
  int places = 0;
  for (; value > 0 && 10 * value < std::ldexp(1.0, 8 * bytes) - 1; value *= 10) ++places;
  return number(places, 1) + number(uint32_t(std::llround(value)), bytes);
}

std::string segment(Marker marker, const std::string& content) {
  if (content.size() + 2 > UINT16_MAX) throw std::invalid_argument("a WSQ comment holds under 64 KB");
  return number(marker, 2) + number(uint32_t(content.size() + 2), 2) + content;
}

struct Levels {
  float mean, reach;  // how far the farthest pixel lies from the mean
};

Levels levels_of(const Bytes& gray) {
  uint64_t sum = 0;
  uint8_t low = 255, high = 0;
  for (int y = 0; y < gray.height; ++y) {
    const uint8_t* row = gray.row(y);
    uint32_t row_sum = 0;
    for (int x = 0; x < gray.width; ++x) row_sum += row[x], low = std::min(low, row[x]), high = std::max(high, row[x]);
    sum += row_sum;
  }
  const float mean = float(double(sum) / gray.count());
  return {mean, std::max({mean - low, high - mean, 1.f})};
}

double variance(const Image<float>& band) {
  double sum = 0, squares = 0;
  for (int y = 0; y < band.height; ++y)
    for (int x = 0; x < band.width; ++x) sum += band.row(y)[x], squares += double(band.row(y)[x]) * band.row(y)[x];
  const double count = double(band.count());
  return count > 1 ? (squares - sum * sum / count) / (count - 1) : 0;
}

// Of each subband's middle, where the finger is taken to lie, unless that is nearly blank.
std::vector<double> variances(const std::vector<Image<float>>& bands) {
  const auto of_middle = [](const Image<float>& band) {
    const int left = band.width / 8, top = 9 * band.height / 32;
    return variance(band.part({left, top, left + 3 * band.width / 4, top + 7 * band.height / 16}));
  };
  double coarsest = 0;
  for (size_t band = 0; band < kCoarsestBands; ++band) coarsest += of_middle(bands[band]);
  std::vector<double> found;
  for (const auto& band : bands) found.push_back(coarsest < kLeastMiddleVariance ? variance(band) : of_middle(band));
  return found;
}

float largest_in(const Image<float>& band) {
  int32_t largest = 0;  // the bits of floats without their sign sort as the floats do, and vectorise
  for (int y = 0; y < band.height; ++y)
    for (int x = 0; x < band.width; ++x) largest = std::max(largest, load<int32_t>(band.row(y) + x) & INT32_MAX);
  return load<float>(&largest);
}

std::vector<Bins> allot_bits(const std::vector<Image<float>>& bands, double rate) {
  struct Share {
    size_t band;
    double of_pixels, deviation, relative_width;
  };
  std::vector<Share> coded;
  const std::vector<double> spreads = variances(bands);
  for (size_t band = 0; band < bands.size(); ++band) {
    if (spreads[band] < kLeastVariance) continue;
    const double weight = band < kFirstFinestBand ? 1 : kFinestWeights[band - kFirstFinestBand];
    const double of_pixels = 1.0 / (band < kCoarsestBands ? 1024 : band + 1 < kFirstFinestBand ? 256 : 16);
    coded.push_back({band, of_pixels, std::sqrt(spreads[band]), band < kCoarsestBands ? 1 : 10 / (weight * std::log(spreads[band]))});
  }
  // A band whose bins would be wider than its values takes no bits, which leaves more for the others.
  double unit = 1;
  for (std::vector<Share> paid = coded; !paid.empty();) {
    double pixels = 0, logs = 0;
    for (const Share& each : paid) pixels += each.of_pixels, logs += each.of_pixels * std::log2(each.deviation / each.relative_width);
    unit = 2 * kLoading * std::exp2((logs - rate) / pixels);
    const auto is_unpaid = [&](const Share& each) { return each.relative_width * unit >= 2 * kLoading * each.deviation; };
    const auto rest = std::remove_if(paid.begin(), paid.end(), is_unpaid);
    if (rest == paid.end()) break;
    paid.erase(rest, paid.end());
  }
  std::vector<Bins> bins(kListedBands);
  for (const Share& each : coded) {
    const double width = bounded<double>(each.relative_width * unit, largest_in(bands[each.band]) / kHighestLevel, kWidestBin);
    bins[each.band] = {float(width), float(kZeroBin * width)};
  }
  return bins;
}

void append_quantised(const Image<float>& band, Bins bins, std::vector<int16_t>& levels) {
  levels.resize(levels.size() + band.count());
  int16_t* to = levels.data() + levels.size() - band.count();
  const float gain = 1 / bins.width, edge = bins.zero / 2;
  for (int y = 0; y < band.height; ++y, to += band.width) {
    const float* from = band.row(y);
    for (int x = 0; x < band.width; ++x) {
      const float beyond = std::abs(from[x]) - edge;
      to[x] = int16_t(int(std::copysign(beyond > 0 ? beyond * gain + 1 : 0, from[x])));
    }
  }
}

std::string filters_segment(const Wavelet& wavelet) {
  std::string content = number(wavelet.low_taps, 1) + number(wavelet.high_taps, 1);
  for (const auto& half : {wavelet.low, wavelet.high})
    for (float weight : half) content += number(weight < 0, 1) + decimal(std::abs(weight), 4);
  return segment(kFilters, content);
}

std::string bins_segment(const std::vector<Bins>& bins) {
  std::string content = decimal(kBinCentre, 2);
  for (Bins each : bins) content += decimal(each.width, 2) + decimal(each.zero, 2);
  return segment(kBins, content);
}

std::string coded_blocks(int id, const std::vector<const std::vector<Token>*>& blocks) {
  const HuffmanTable table = best_table(blocks);
  std::string bytes = segment(kHuffman, number(id, 1) + std::string(table.counts.begin(), table.counts.end()) + table.symbols);
  for (const auto* block : blocks) bytes += segment(kBlock, number(id, 1)) + encode_block(*block, table);
  return bytes;
}

}  // namespace

std::string encode_wsq(const Bytes& gray, double rate, const std::vector<std::string>& comments) {
  check_size(gray.size());
  if (gray.channels != 1 || !(0.1 <= rate && rate <= 8)) throw std::invalid_argument("WSQ takes grey pixels, at 0.1 to 8 bits each");
  const Wavelet wavelet = nine_seven();
  const Levels levels = levels_of(gray);
  const float scale = levels.reach / 128;
  const Image<float> coefficients = decompose(gray, levels.mean, scale, wavelet);
  std::vector<Image<float>> bands;
  for (Box box : subbands(gray.size())) bands.push_back(coefficients.part(box));
  const std::vector<Bins> bins = allot_bits(bands, rate);

  std::vector<Token> blocks[3];
  for (size_t block = 0, band = 0; block < 3; ++block) {
    std::vector<int16_t> quantised;
    for (; band < kBlockEnds[block]; ++band)
      if (bins[band].width) dispatch([&] { append_quantised(bands[band], bins[band], quantised); });
    blocks[block] = tokens_of(quantised);
  }

  std::string file = number(kStart, 2);
  for (const std::string& comment : comments) file += segment(kComment, comment);
  file += filters_segment(wavelet) + bins_segment(bins);
  file += segment(kFrame, number(0, 1) + number(255, 1) + number(gray.height, 2) + number(gray.width, 2) + decimal(levels.mean, 2) +
                              decimal(scale, 2) + number(kEncoderNumber, 1) + number(0, 2));
  return file + coded_blocks(0, {&blocks[0]}) + coded_blocks(1, {&blocks[1], &blocks[2]}) + number(kEnd, 2);
}

}  // namespace edgefq
